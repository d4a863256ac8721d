- hosts: web
  become: true
  gather_facts: false
  tasks:
    - community.general.modprobe: { name: br-netfilter }
    - modprobe: { name: dummy, params: numdummies=0 other=1, persistent: present }
      register: dummy
    - modprobe: { name: floppy, state: absent }
    - modprobe: { name: ext4 }
    - modprobe: { name: unknown }
      register: unknown
      ignore_errors: true
    - copy: { dest: /srv/results, content: "{{ dummy.name }} {{ dummy.state }} {{ dummy.params }} {{ unknown is failed }}\n" }

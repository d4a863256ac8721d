- hosts: web
  become: true
  gather_facts: false
  tasks:
    - name: Make a folder once
      command: mkdir /srv/made
      args:
        creates: /srv/made
    - name: Read the host's name
      command: uname -n
      register: uname
      changed_when: false
    - set_fact:
        line: "{{ inventory_hostname }} is {{ uname.stdout }}, and the code was {{ uname.rc }}"
    - name: Write it down
      shell: echo {{ line | quote }} >>/srv/made/log

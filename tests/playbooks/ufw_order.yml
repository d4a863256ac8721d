- hosts: web
  become: true
  gather_facts: false
  tasks:
    - name: On before any rule lets the login in
      ufw: state=enabled
      notify: note
    - ufw: rule=allow port={{ item }} proto=tcp
      loop: [80, 22, 443]
    - shell: ufw status >/srv/status
  handlers:
    - name: note
      copy: dest=/srv/noted content=on

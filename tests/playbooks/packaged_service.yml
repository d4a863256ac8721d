# The order of many roles: the handler is for a unit that only the package brings.
- hosts: web
  become: true
  gather_facts: false
  tasks:
    - copy: { dest: /etc/demo.conf, content: "x\n" }
      notify: restart demo
    - apt: name=demo
  handlers:
    - name: restart demo
      service: name=demo state=restarted

- hosts: web
  gather_facts: false
  become: true
  tasks:
    - any_errors_fatal: true
      block:
        - fail:
          when: inventory_hostname == 'web2'
        - copy: { dest: /srv/not_reached, content: "", mode: "644" }
      rescue:
        - copy: { dest: /srv/rescued, content: "", mode: "644" }
    - command: test {{ inventory_hostname }} != web3
      changed_when: false
      any_errors_fatal: true
    - copy: { dest: /srv/below_the_failure, content: "", mode: "644" }

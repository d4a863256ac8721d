- hosts: web
  gather_facts: false
  become: true
  serial: [2, 0]
  tasks:
    - copy: { dest: /srv/before_end, content: "", mode: "644" }
      throttle: 1
    - meta: end_batch
      when: inventory_hostname == 'web1'
    - copy: { dest: /srv/after_end_batch, content: "", mode: "644" }

- hosts: web
  gather_facts: false
  become: true
  serial: "50%"
  tasks:
    - copy: { dest: /srv/before_end_play, content: "", mode: "644" }
    - meta: end_play
      when: inventory_hostname == 'web2'
    - copy: { dest: /srv/after_end_play, content: "", mode: "644" }

- hosts: web
  gather_facts: false
  become: true
  max_fail_percentage: 34
  tasks:
    - shell: echo {{ inventory_hostname }}; test {{ inventory_hostname }} != web1
      changed_when: false
      register: said
    - copy: { dest: /srv/alive, content: "{{ ansible_play_hosts }} {{ hostvars.web1.said.rc }}", mode: "644" }

- hosts: web
  gather_facts: false
  become: true
  serial: 2
  tasks:
    - copy: { dest: /srv/batch, content: "{{ ansible_play_batch }} {{ ansible_play_hosts_all }}", mode: "644" }

- hosts: web[1:]
  gather_facts: false
  become: true
  max_fail_percentage: 49
  tasks:
    - command: test {{ inventory_hostname }} != web2
      changed_when: false
    - copy: { dest: /srv/past_the_limit, content: "", mode: "644" }

- hosts: web
  gather_facts: false
  become: true
  tasks:
    - copy: { dest: /srv/later_play, content: "", mode: "644" }

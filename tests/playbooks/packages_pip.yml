- hosts: web
  become: true
  gather_facts: false
  tasks:
    - pip: { name: "one>=1,<3,two", virtualenv: /var/env, virtualenv_command: python3 -m venv, umask: "0027" }
    - pip: { requirements: requirements.txt, chdir: /var/wheels, virtualenv: /var/env }
    - pip: { name: two, state: latest, virtualenv: /var/env, virtualenv_site_packages: true }
    - pip: { name: one, version: "1.0", executable: pip3, extra_args: --break-system-packages }
    - pip: { name: [two], break_system_packages: true }
    - pip: { name: three, state: absent, break_system_packages: true }
    - pip: { name: [] }
    - pip: { name: [one, two], version: "1.0" }
      ignore_errors: true
    - npm: path=/var/app

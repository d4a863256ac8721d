- hosts: web
  become: true
  gather_facts: false
  tasks:
    - haproxy: host=one state=disabled wait=yes
    - haproxy: host=two backend=web state=enabled socket=/run/haproxy.sock fail_on_not_found=yes
    - haproxy: host=three backend=web state=drain
    - haproxy: host=four backend=web state=disabled

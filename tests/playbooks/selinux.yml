- hosts: web
  become: true
  gather_facts: false
  tasks:
    - selinux: state=disabled policy=default
      register: mode
    - seport: ports=22,2849 proto=tcp setype=ssh_port_t ignore_selinux_state=yes
    - sefcontext: target=/data/site(/.*)? setype=httpd_sys_content_t ftype=d ignore_selinux_state=yes
    - seport: ports=2850 proto=tcp setype=ssh_port_t
      register: port
      ignore_errors: true
    - seboolean: name=httpd_can_sendmail state=yes
      register: boolean
      ignore_errors: true
    - shell: echo {{ [mode.reboot_required, mode.policy, port.failed, boolean.failed] | join(' ') }} >/srv/results

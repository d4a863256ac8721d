- hosts: web
  become: true
  gather_facts: false
  tasks:
    - community.general.zypper_repository:
        name: local
        description: The host's own
        repo: dir:/var/repo
        disable_gpg_check: true
        priority: 20
    - community.general.zypper: { name: demo, update_cache: true }
    - community.general.zypper: { name: old, state: latest }
    - package: { name: gone, state: absent, use: community.general.zypper }
    - community.general.pacman: { name: one, update_cache: true }
    - community.general.pacman: { name: two, state: absent }

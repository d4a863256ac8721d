- set_fact:
    heard: "{{ hostvars[first].secret_word }}"
- set_fact:
    first_follower: "{{ inventory_hostname }}"
  run_once: true

state_dir: "{{ playbook_dir }}/state"

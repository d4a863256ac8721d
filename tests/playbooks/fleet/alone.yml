- set_fact:
    alone: "{{ inventory_hostname }}"

- set_fact:
    secret_word: "from {{ inventory_hostname }}"

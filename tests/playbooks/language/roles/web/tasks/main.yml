- set_fact:
    seen: "{{ seen + [[role_name, web_default, web_var, base_default, lookup('file', 'note.txt'), role_path | basename]] }}"
- meta: end_role
- set_fact: { seen: "{{ seen + ['below the end'] }}" }

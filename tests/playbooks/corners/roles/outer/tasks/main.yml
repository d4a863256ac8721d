- include_vars: "{{ lookup('first_found', candidates) }}"
  vars:
    candidates: { files: ["{{ ansible_distribution }}.yml", other.yml], paths: [vars] }
- include_role: { name: inner }
- import_role: { name: inner, tasks_from: second.yml }
  vars: { strong: of the import }
- set_fact: { seen: "{{ seen + [chosen, shared, strong] }}" }

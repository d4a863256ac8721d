- template: { src: of_outer.j2, dest: /srv/out/rendered }
  notify: of inner
- set_fact: { seen: "{{ seen + [ansible_parent_role_names] }}" }

- set_fact: { seen: "{{ seen + [shared, strong] }}" }
- copy: { dest: /srv/out/second, content: x }
  notify: of inner

- set_fact: { nested: true }
- command: printenv APPLIED
  register: applied
  changed_when: false
  check_mode: false
- set_fact: { seen: "{{ seen + ['an include tests it once', applied.stdout] }}" }

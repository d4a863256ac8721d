- set_fact: { count: "{{ count | default(0) + 1 }}" }
- include_tasks: count.yml
  when: count < 3
- set_fact: { seen: "{{ seen + [count] }}" }

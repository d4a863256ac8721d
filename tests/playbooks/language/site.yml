# Each step adds what it saw to `seen`, which the last task of a play writes to the host.
- name: Variables, roles and includes
  hosts: web
  become: true
  vars:
    seen: []
    of_play: play
    word: all
    ports: { 80: http, 443: https }
  vars_files:
    - [vars/absent.yml, vars/common.yml]
    - "vars/{{ ansible_os_family | default('common') }}.yml"
  pre_tasks:
    - command: mkdir /srv/out creates=/srv/out
      notify: note the first flush
    - set_fact: { seen: "{{ seen + [['before', web_default, web_var, of_file, of_system, late_default | default('unset')]] }}" }
  roles:
    - web
    - { role: web, web_default: parameter }
    - role: web
      vars: { web_var: listed }
      when: of_play == 'play'
    - web
    - acme.tools.boxed
  tasks:
    - include_role: { name: late, tasks_from: other }
      vars: { late_default: "from the include {{ thing }}" }
      loop: [a, b]
      loop_control: { loop_var: thing }
    - set_fact: { seen: "{{ seen + [['private', late_default | default('unset')]] }}" }
    - include_role: { name: late, public: true }
    - set_fact: { seen: "{{ seen + [['public', late_default]] }}" }
    - import_tasks: tasks/switch.yml
      when: switch is not defined
    - include_tasks:
        file: tasks/nested.yml
        apply: { environment: { APPLIED: "yes" } }
      when: nested is not defined
    - include_tasks: "{{ item }}"
      with_first_found: ["tasks/{{ no_such_variable }}.yml", tasks/absent.yml, tasks/count.yml]
    - include_vars: { dir: vars, files_matching: "^[cD]", name: all_files }
    - include_vars: "{{ item }}"
      with_first_found: [absent.yml, included.yml]
    - set_fact: seen="{{ seen + [['included', all_files, of_play]] }}" text=5 switch=yes
    - set_fact: { seen: "{{ seen + [['words', text, switch]] }}" }

    - name: Loops
      set_fact: { seen: "{{ seen + [[item, place, ansible_loop.last, ansible_loop.previtem | default(none)]] }}" }
      loop: [1, [2, 3], { a: null }]
      loop_control: { index_var: place, extended: true, label: "{{ place }}" }
    - set_fact: { seen: "{{ seen + [item] }}" }
      with_items: [1, [2, 3], "{{ of_play }}"]
    - set_fact: { seen: "{{ seen + [item] }}" }
      with_dict: "{{ ports }}"
    - set_fact: { seen: "{{ seen + [item] }}" }
      with_subelements: [[{ name: a, parts: [1, 2] }], parts]
    - set_fact: { seen: "{{ seen + [item] }}" }
      with_nested: [[1, 2], [x]]
    - set_fact: { seen: "{{ seen + [item] }}" }
      with_sequence: start=1 end=5
      loop_control: { break_when: item == '2' }
    - debug: { msg: "{{ item }}" }
      loop: "{{ no_such_list }}"
      when: no_such_list is defined
      register: no_loop
    - debug: { msg: "{{ item }}" }
      loop: []
      register: empty_loop
    - command: echo {{ item }}
      loop: [a, b]
      when: item == 'b'
      register: some
      changed_when: false
    - set_fact:
        seen: "{{ seen + [no_loop, empty_loop, some.msg, some is skipped, some is changed, some.results[0],
          some.results[1].stdout_lines, some.results[1].item] }}"
    - set_fact: { seen: "{{ seen + ['braces'] }}" }
      when:
        - "{{ of_play is defined }}"
        - of_play == "{{ of_play }}"
        - "'a1' is search('\\\\d')"
    - assert: { that: [of_play is defined, 1 == 2], fail_msg: not so }
      register: asserted
      ignore_errors: true
    - set_fact: { seen: "{{ seen + [asserted.failed, asserted.msg, asserted.assertion] }}" }
    - set_fact: { seen: "{{ seen + ['never'] }}" }
      tags: never
    - debug: { msg: changes nothing }
      changed_when: true
      notify: [a topic, "web : note the role's handler"]
    - meta: flush_handlers
  post_tasks:
    - shell: cat >/srv/out/seen
      args: { stdin: "{{ seen | to_nice_json }}" }
      changed_when: false
  handlers:
    - name: note the first flush
      shell: echo "first {{ seen | length }}" >>/srv/out/handlers
    - name: second in order
      shell: echo second >>/srv/out/handlers
      listen: a topic
      notify: last of {{ word }}
    - name: not notified
      shell: echo wrong >>/srv/out/handlers
    - name: last of {{ word }}
      shell: echo last >>/srv/out/handlers

- import_playbook: failures.yml
  vars: { of_import: imported }

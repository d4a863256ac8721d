# Rules that roles lean on without saying so.
- hosts: web
  become: true
  vars:
    seen: []
    options: { dest: /srv/out/splat, content: splat }
    nothing: null
  pre_tasks:
    - file: path=/srv/out state=directory mode=0755
  roles:
    - { role: outer, tags: [first] }
    - { role: dup, when: false }
    - dup
    - dup
  tasks:
    - copy: "{{ options }}"
    - copy: { dest: /srv/out/omitted, content: "{{ 12 }}", mode: "{{ no_mode | default(omit) }}", owner: "{{ nothing }}" }
    - copy: content="two words\n" dest=/srv/out/words
        mode=600
    - action: { module: copy, dest: /srv/out/action, content: action }
    - copy: { dest: /srv/out/unsafe, content: !unsafe "{{ kept }}" }
    - name: Skipped, and registered
      command: /bin/false
      when: [true, nothing is not none]
      register: skipped
    - set_fact: { seen: "{{ seen + [skipped, skipped is succeeded] }}" }
    - block:
        - set_fact: { seen: "{{ seen + [level, of_block] }}" }
          vars: { level: task }
        - include_tasks: tasks/level.yml
          vars: { level: include }
        - import_tasks: tasks/level.yml
          vars: { level: import }
      vars: { level: block, of_block: "{{ level }}!" }
    - set_fact: { "made_{{ item }}": "{{ item }}" }
      loop: [one]
    - set_fact: { first: 1, second: "{{ first | default('not yet') }}" }
    - set_fact: { seen: "{{ seen + [made_one, second, level] }}" }
    - command: echo {{ item }}
      loop: [a, b]
      register: turns
      changed_when: turns.stdout == 'b'
      when: turns is not defined or turns.stdout == 'a'
    - set_fact: { seen: "{{ seen + [turns.results | map(attribute='changed'), turns.changed] }}" }
    - copy: { dest: "/srv/out/from-{{ item.item }}", content: "{{ item.stdout }}" }
      with_items: "{{ turns.results }}"
      when: item is changed
    - name: A module that fails, and is let off
      file: { path: /srv/absent, state: file }
      register: absent
      failed_when: false
    - name: An undefined variable that is ignored
      debug: { msg: "{{ not_there }}" }
      register: undefined
      ignore_errors: true
    - set_fact: { seen: "{{ seen + [absent.failed, undefined is failed] }}" }
    - block:
        - block:
            - debug: { msg: "{{ not_there }}" }
          always:
            - set_fact: { seen: "{{ seen + ['inner always'] }}" }
        - set_fact: { seen: "{{ seen + ['not reached'] }}" }
      rescue:
        - set_fact: { seen: "{{ seen + ['outer rescue'] }}" }
    - block:
        - shell: echo {{ item }} >>/srv/out/items; test {{ item }} != 2
          loop: [1, 2, 3]
          register: some_failed
      rescue:
        - set_fact: { seen: "{{ seen + [some_failed.results | map(attribute='rc')] }}" }
    - name: A failure notifies nothing
      command: /bin/false
      ignore_errors: true
      notify: wrong
    - name: Nor does one by its condition
      command: /bin/true
      failed_when: true
      ignore_errors: true
      notify: wrong
    - block:
        - copy: { dest: /srv/out/notifies, content: x }
      notify: [of a block, includes]
    - name: A change in one turn notifies what each turn names
      debug: { msg: turn }
      loop: [x, y, skipped]
      when: item != 'skipped'
      changed_when: item == 'x'
      notify: turn {{ item }}
    - include_vars: absent.yml
      failed_when: false
    - set_fact: { seen: "{{ seen + ['not reached'] }}" }
      when: "{{ wanted }}"
      vars: { wanted: "false" }
    - copy: { dest: /srv/out/seen, content: "{{ seen | to_nice_json }}" }
  handlers:
    - name: wrong
      shell: echo wrong >>/srv/out/handlers
    - name: of a block
      shell: echo {{ item }} >>/srv/out/handlers
      loop: [one, two]
      register: handled
    - name: includes
      include_tasks: tasks/handler.yml
      when: handled is changed
    - { name: turn x, shell: echo first of its name >>/srv/out/handlers }
    - { name: turn x, shell: echo wrong >>/srv/out/handlers }
    - { name: turn y, shell: echo y >>/srv/out/handlers }
    - { name: turn skipped, shell: echo wrong >>/srv/out/handlers }

- name: An included role is another use than a dependency, and than one with other variables
  hosts: web
  become: true
  gather_facts: false
  tasks:
    - set_fact: { seen: [] }
    - include_role: { name: dup }
    - include_role: { name: needs_dup }
    - include_role: { name: dup, allow_duplicates: false }
    - include_role: { name: dup, allow_duplicates: false }
      vars: { other: 1 }
    - copy: { dest: /srv/out/uses, content: "{{ seen | length }}" }

- name: Results, tries and failures
  hosts: all:!absent
  gather_facts: false
  become: true
  environment: { OF_PLAY: play, BOTH: play }
  module_defaults:
    ansible.builtin.shell: { chdir: /srv/out }
  tasks:
    - set_fact: { seen: ["{{ of_import }}", "{{ of_play }}", "{{ ansible_play_name }}"] }
    - shell: echo "$OF_PLAY $BOTH $(id -un) $PWD"; echo complaint >&2; exit 3
      environment: { BOTH: task }
      become_user: nobody
      register: coded
      failed_when: coded.rc != 3
      changed_when: "'task' in coded.stdout"
    - action: command echo -e 'a  b\tc' "$HOME" $UNSET ~ | cat
      become: false
      register: plain
      check_mode: false
      changed_when: false
    - command: { argv: [no-such-program, x] }
      register: missing
      failed_when: false
      changed_when: false
    - shell: echo x >>tries; test $(($(wc -l <tries) % 3)) = 0
      register: tried
      until: tried.rc == 0
      delay: 0
    - shell: echo $BASH_VERSION | cut -c1 executable=/bin/bash removes=/srv/out
      register: bash
    - command: /bin/false creates=/srv/out
      register: made
    - command: /bin/true
      check_mode: true
      register: checked
    - block:
        - shell: echo out; exit 4
          register: failing
        - set_fact: { seen: "{{ seen + ['below the failure'] }}" }
      rescue:
        - set_fact: { seen: "{{ seen + ['rescue', failing.rc, failing is failed, ansible_failed_result.stdout] }}" }
        - block:
            - name: Fail on purpose
              fail: { msg: again }
          rescue:
            - set_fact: { seen: "{{ seen + [ansible_failed_task.name, ansible_failed_result.msg] }}" }
      always:
        - set_fact: { seen: "{{ seen + ['always'] }}" }
    - shell: exit {{ item }}
      loop: [1, 0]
      ignore_errors: true
      register: ignored
      changed_when: false
    - shell: cat >results
      args:
        stdin: "{{ [seen, coded.stdout, coded.stderr_lines, coded.failed, coded.changed, plain.stdout, plain.cmd,
          missing.rc, missing.failed, tried.attempts, bash.stdout, made.rc, made.changed, made.stdout, checked is skipped,
          ignored.failed, ignored.results | map(attribute='rc')] | to_nice_json }}"
    - meta: end_host
      when: coded.rc == 3
    - command: touch /srv/out/below-the-end

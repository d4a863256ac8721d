- hosts: web
  become: true
  gather_facts: false
  tasks:
    - name: The last match is replaced
      lineinfile: { path: /srv/e/lines, regexp: "^#?Port ", line: Port 2222 }
      register: replaced
    - name: Each way to place a line
      lineinfile: "{{ item | combine({'path': '/srv/e/lines'}) }}"
      loop:
        - { line: first, insertbefore: BOF }
        - { line: after, insertafter: Port, firstmatch: true }
        - { line: before, insertbefore: '^\[' }
        - { line: end, insertafter: nowhere }
        - { line: '\g<key> b', regexp: '^(?P<key>User) (?!b)', backrefs: true }
    - name: Lines go
      lineinfile: { path: /srv/e/lines, search_string: "#Port", state: absent }
      register: removed
    - name: A file with CRLF and a byte that is not UTF-8
      lineinfile: dest=/srv/e/crlf regexp='(?i)^B=' line=b=4
    - name: A new file in new folders
      lineinfile: { path: /srv/e/new/deep/file, line: x, create: true, owner: ops, mode: "0640" }
    - name: A missing file
      lineinfile: { path: /srv/e/missing, line: x }
      register: missing
      ignore_errors: true
    - name: Only counting
      lineinfile: { path: /srv/e/lines, regexp: ^Port, state: absent }
      check_mode: true
      changed_when: false
      register: counted
    - name: A text that is not accepted
      lineinfile: { path: /srv/e/empty, line: bad, validate: grep -q good %s }
      register: invalid
      ignore_errors: true

    - name: Only between two patterns
      replace: { path: /srv/e/hosts, regexp: '^(host \w)\.example$', replace: '\1.test', after: '\[two\]', before: '\[three' }
      register: between
    - name: A replacement that matches again is made once a run
      replace: { path: /srv/e/hosts, regexp: 'a\.', replace: aa. }

    - name: A block
      blockinfile: { path: /srv/e/block, block: "one\ntwo", insertafter: ^top, prepend_newline: true }
      register: block
    - name: Another, after a last line without a newline
      blockinfile: { path: /srv/e/block, content: "x\n", marker: "; {mark} other" }
    - name: No block, in a new file
      blockinfile: { path: /srv/e/no_block, create: true }

    - name: Options and sections
      community.general.ini_file: "{{ item | combine({'path': '/srv/e/app.ini'}) }}"
      loop:
        - { section: main, option: level, value: 2 }
        - { section: main, option: list, values: [b, c, d] }
        - { option: bare, allow_no_value: true }
        - { section: old, state: absent }
    - name: One of two sections of a name
      ini_file:
        path: /srv/e/peers.ini
        section: peer
        section_has_values: [{ option: key, value: b }]
        option: port
        value: 1
        no_extra_spaces: true
      register: peer
    - name: A new INI file
      ini_file: { dest: /srv/e/new.ini, section: s, option: o, value: v, mode: "0600" }

    - name: Limits
      community.general.pam_limits: "{{ item | combine({'dest': '/srv/e/limits.conf', 'limit_item': 'nofile'}) }}"
      loop:
        - { domain: "*", limit_type: soft, value: 200 }
        - { domain: "*", limit_type: hard, value: 4096, use_max: true }
        - { domain: ops, limit_type: "-", value: unlimited, comment: all }

    - name: The results
      copy:
        dest: /srv/e/results
        content: |
          {{ replaced.msg }} {{ replaced.backup }} {{ removed.found }} {{ removed.msg }}
          {{ counted.found }} {{ missing.rc }} {{ missing.failed }} {{ invalid.failed }} {{ between.msg }} {{ block.msg }} {{ peer.msg }} {{ peer.mode }}

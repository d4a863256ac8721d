- hosts: web
  become: true
  gather_facts: false
  tasks:
    - template: src=t.j2 dest=/srv/d1 mode=preserve lstrip_blocks=yes
    - template: { src: t.j2, dest: /srv/made/here/, newline_sequence: "\r\n", trim_blocks: false, owner: daemon }
    - template: src=t.j2 dest=/srv/lf1 follow=yes mode=0600 setype=etc_t
    - copy: src=one dest=/srv/ld1
    - copy: src=one dest=/srv/dangling force=no
    - copy: src=one dest=/srv/f2 force=no mode=0600
    - copy: src=one dest=/srv/runs mode=+x
    - copy: src=one dest=/srv/writes mode=+w
    - copy: src=vault dest=/srv/opened
    - copy: src=vault dest=/srv/opened_for owner=daemon mode=u+x
    - copy: src=vault dest=/srv/closed decrypt=no
    - copy: { content: "{{ item }}", dest: "/srv/content{{ index }}" }
      loop: [5, true, "", [1, null, { b: 1, a: 2 }], "two\nlines", 1.5]
      loop_control: { index_var: index }
    - copy: { content: x, dest: /srv/numbers, owner: 1234, group: "4321", mode: 644 }
    - copy: src=tree/ dest=/srv/t1 owner=daemon directory_mode=0750 mode=0640
    - copy: src=tree dest=/srv/t2/ local_follow=no group=adm
    - copy: src=tree/ dest=/srv/t3 owner=daemon directory_mode=0750
    - copy: src=/srv/src dest=/srv/c1 remote_src=yes
    - copy: src=/srv/src/ dest=/srv/c2 remote_src=yes owner=ops group=adm mode=0700
    - copy: src=/srv/src/ dest=/srv/merged remote_src=yes
    - copy: src=/srv/src dest=/srv/d2 remote_src=yes mode=0700 directory_mode=0711
    - copy: src=/srv/src/s dest=/srv/plain_copy remote_src=yes
    - file: path=/srv/r state=directory recurse=yes owner=daemon mode=u=rwX,g=rX,o=
    - file: path=/srv/shared/a/b state=directory mode=g+w
    - file: path=/srv/sgid state=directory mode=0755
    - file: path=/srv/ld2 state=directory group=adm
    - file: path=/srv/full mode=0700
    - file: path=/srv/lf3 owner=daemon
    - file: path=/srv/lf4 owner=daemon follow=no
    - file: path=/srv/to5 src=/srv/f5 state=link owner=daemon mode=0600
    - file: path=/srv/to6 src=f6 state=link owner=daemon mode=0600
    - file: path=/srv/to7 src=/srv/f7 state=link owner=daemon follow=no
    - file: path=/srv/empty src=/srv/nothing state=link force=yes owner=daemon
    - file: path=/srv/hard src=/srv/f8 state=hard mode=0600
    - file: path=/srv/lf9 state=absent
    - file: path=/srv/d1 state=touch
    - file: path=/srv/dated state=touch modification_time=200102030405.06 access_time=200102030405.06
    - file: path=~/own state=directory
      become: false
    - stat: path=~/own
      become: false
      register: own
    - stat: path=/srv/lf1 follow=yes checksum_algorithm=sha256
      register: followed
    - stat: path=/srv/dangling
      register: dangling
    - stat: path=/srv/f1/below
      register: below
      ignore_errors: true
    - stat: path=/dev/null get_checksum=no
      register: device
    - file: "{{ item }}"
      loop:
        - { path: /srv/absent }
        - { path: /srv/d1, state: file }
        - { path: /srv/f1, state: directory }
        - { path: /srv/x, state: link, src: /srv/absent }
        - { path: /srv/f1, state: link, src: /srv/f2 }
        - { path: /srv/full, state: link, src: /srv/f2, force: true }
        - { path: /srv/absent/x, state: link, src: /srv/f2 }
        - { path: /srv/absent/x, state: touch }
        - { path: /srv/f1, owner: nobody_has_this_name }
        - { path: /srv/lf2, state: file }
      register: refused_files
      ignore_errors: true
    - copy: "{{ item }}"
      loop:
        - { content: x, dest: /srv/d1 }
        - { src: absent, dest: /srv/x }
        - { src: /srv/absent, dest: /srv/x, remote_src: true }
        - { content: x, dest: /srv/f1, validate: "false %s" }
      register: refused_copies
      ignore_errors: true
    - copy:
        dest: /srv/results
        content: |
          {{ (refused_files.results + refused_copies.results) | map(attribute='failed') | list }} {{ below.failed }}
          {% for key in ['exists', 'path', 'mode', 'isreg', 'ischr', 'islnk', 'pw_name', 'checksum', 'lnk_source', 'readable'] %}
          {{ key }}: {{ [own, followed, dangling, device] | map(attribute='stat.' ~ key, default='-') | list }}
          {% endfor %}

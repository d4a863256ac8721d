- hosts: web
  become: true
  gather_facts: false
  tasks:
    - get_url:
        url: "{{ http_url }}/one"
        dest: /srv/got/summed
        checksum: "sha256:{{ 'one' | hash('sha256') }}"
        owner: daemon
        mode: +x
    - name: A folder gives the file the name that it is served under
      get_url: url={{ http_url }}/moved dest=/srv/got
      register: named
    - get_url: url={{ http_url }}/app.tgz dest=/srv/got/app.tgz
      register: archive
    - name: The entries keep the archive's owners
      unarchive: src=app.tgz dest=/srv/opt list_files=yes
      register: unpacked
    - unarchive:
        src: "{{ archive.dest }}"
        dest: /srv/bin
        copy: false
        owner: ops
        mode: "0750"
        extra_opts: [--strip-components=1]
        creates: /srv/bin/README
      register: stripped
    - copy: content=planned dest=/srv/parts/30-c.conf
    - find: paths=/srv/parts,/srv/absent patterns=*.conf
      register: shallow
    - find: { paths: /srv/parts, recurse: true, use_regex: true, patterns: '(?!e)[a-z]', file_type: any }
      register: deep
    - assemble: src=/srv/parts dest=/srv/whole regexp=conf$ delimiter=--- ignore_hidden=yes mode=0600
    - slurp: src=/srv/whole
      register: whole
    - fetch: src=/srv/parts/10-a.conf dest=fetched
    - tempfile: state=directory suffix=.work
      register: work
    - stat: path={{ work.path }}
      register: made
    - ansible.posix.acl: path=/srv/whole etype=user entity=daemon permissions=r state=present
    - copy:
        dest: /srv/results
        content: |
          {{ named.dest }} {{ named.changed }} {{ named.mode }} {{ unpacked.files | sort }} {{ stripped is skipped }}
          {{ shallow.files | map(attribute='path') | sort }} {{ shallow.matched }} {{ shallow.examined }}
          {{ shallow.skipped_paths }} {{ deep.files | sort(attribute='path') | map(attribute='isdir') | list }}
          {{ whole.content | b64decode }} {{ made.stat.mode }} {{ work.path is match('/tmp/ansible\.\w{8}\.work$') }}

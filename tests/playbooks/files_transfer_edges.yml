- hosts: web
  become: true
  gather_facts: false
  tasks:
    - get_url: url={{ http_url }}/one dest=/srv/got/forced force=yes
    - get_url: url={{ http_url }}/one dest=/srv/got/asked timeout=30 validate_certs=no
    - get_url: url={{ http_url }}/one dest=/srv/got/listed checksum=sha256:{{ http_url }}/SUMS
    - get_url:
        url: "{{ http_url }}/offer"
        dest: /srv/got/
        headers: { X-Count: 1 }
        url_username: me
        url_password: a long password
        force_basic_auth: true
    - get_url: "{{ item }}"
      loop:
        - { url: "{{ http_url }}/absent", dest: /srv/got/absent }
        - { url: "{{ http_url }}/one", dest: /srv/absent/one }
        - { url: "{{ http_url }}/one", dest: /srv/got/wrong, checksum: "md5:{{ 'two' | hash('md5') }}" }
      register: refused
      ignore_errors: true
    - unarchive: src={{ http_url }}/app.tgz dest=/srv/u1 remote_src=yes
    - unarchive: src=dot.tar dest=/srv/u2 owner=daemon group=adm mode=u=rwX,go=rX
    - unarchive: { src: app.zip, dest: /srv/u3, exclude: [README, "*.log"] }
    - unarchive: { src: app.tgz, dest: /srv/u4, exclude: [README], extra_opts: [--no-same-owner] }
      changed_when: false
    - unarchive: src=app.tgz dest=/srv/u5 creates=/srv/u5/app
      become: false
    - unarchive: { src: app.tgz, dest: /srv/u6, include: [app/bin/tool] }
    - unarchive: src=app.tgz dest=/srv/absent
      register: homeless
      ignore_errors: true
    - find: "{{ item | combine({'paths': '/srv/f'}) }}"
      loop:
        - {}
        - { hidden: true, age: 2w }
        - { age: -1d, excludes: "*.ini,big" }
        - { size: 2k, get_checksum: true }
        - { patterns: ["[!a-k]??", "[[]x]"] }
        - { contains: 'key\s*=', recurse: true }
        - { recurse: true, depth: 2, file_type: any }
        - { recurse: true, follow: true, patterns: z }
        - { file_type: link }
      register: found
    - slurp: src=/proc/sys/kernel/ostype
      register: kernel
    - file: path={{ item }} state=directory
      loop: [~ops/named, $HOME/$UNSET]
    - slurp: src=/srv/absent
      register: unread
      ignore_errors: true
    - fetch: src=/srv/f/a.ini dest=flat/ flat=yes
    - fetch: src=/srv/absent dest=flat/ flat=yes fail_on_missing=no
    - assemble: src=parts dest=/srv/whole remote_src=no delimiter='\n#'
    - ansible.posix.acl: path=/srv/shared entry=group:adm:rwX recursive=yes state=present
    - ansible.posix.acl: path=/srv/shared etype=user entity=daemon permissions=rx default=yes state=present
    - copy:
        dest: /srv/results
        content: |
          {{ refused.results | map(attribute='failed') | list }} {{ homeless.failed }} {{ unread.failed }}
          {% for result in found.results %}
          {{ result.files | map(attribute='path') | sort }} {{ result.matched }}
          {% endfor %}
          {{ found.results[3].files[0].checksum }} {{ found.results[3].files[0].pw_name }} {{ kernel.content }}

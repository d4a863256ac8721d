- hosts: web
  become: true
  gather_facts: false
  vars:
    ports: [80, 443]
    ansible_managed: Do not edit
  tasks:
    - name: The folders above get the owner and mode too
      file: path=/srv/app/conf state=directory owner=daemon group=4 mode=0750
      register: folder
    - template:
        src: site.conf.j2
        dest: /srv/app/conf/site.conf
        mode: u=rw,g=r,o=
        validate: sh -c 'grep -q listen %s'
        backup: true
      register: rendered
    - name: A file keeps its owner and mode
      copy: src=motd dest=/srv/old
    - name: A new one follows the umask, and goes into a folder
      copy: src=motd dest=/srv/app
      register: copied
    - name: A link is replaced
      copy:
        content: { name: é, ports: "{{ ports }}" }
        dest: /srv/linked
    - copy: content=seed dest=/srv/seeded force=no mode=0600
    - copy: src=tree dest=/srv mode=preserve owner=daemon directory_mode=0711
    - copy: src=/srv/old dest=/srv/new/below/ remote_src=yes mode=preserve group=adm
    - file: src=/srv/app dest=/srv/current state=link
    - file: src=kept dest=/srv/plain state=link force=yes
    - file: path=/srv/kept mode=o-r
    - file: path=/srv/stamp state=touch mode=0600 modification_time=preserve access_time=preserve
    - file: path=/srv/{{ item }} state=absent
      loop: [gone, pipe]
    - name: The folder must exist
      copy: content=x dest=/srv/nowhere/x
      register: orphan
      ignore_errors: true
    - stat: path=/srv/app/conf/site.conf
      register: file
    - stat: path=/srv/current
      register: link
    - stat: path=/srv/gone
      register: gone
    - copy:
        dest: /srv/results
        content: |
          {% for key in ['changed', 'path', 'dest', 'state', 'owner', 'group', 'uid', 'gid', 'mode', 'checksum'] %}
          {{ key }}: {{ folder[key] | default('-') }} {{ copied[key] | default('-') }}
          {% endfor %}
          {{ rendered.changed }} {{ rendered.backup_file is defined }} {{ rendered.size }} {{ orphan.failed }}
          {% for key in ['exists', 'path', 'mode', 'isreg', 'isdir', 'islnk', 'pw_name', 'gr_name', 'uid', 'size', 'checksum',
            'lnk_source', 'lnk_target', 'writeable', 'executable', 'rgrp', 'roth', 'nlink', 'mimetype'] %}
          {{ key }}: {{ [file, link, gone] | map(attribute='stat.' ~ key, default='-') | list }}
          {% endfor %}

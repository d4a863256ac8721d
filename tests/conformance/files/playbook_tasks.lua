-- What a twin playbook cannot judge: the plan, hosts without Python, and a module that needs rsync on the controller.
return {
  {
    name = "a role's reading tasks work with BusyBox, and see what a plan has yet to write",
    hosts = { "debian", "busybox" },
    setup = "mkdir /srv/in; echo old >/srv/in/old.conf",
    files = {
      ["roles/read/tasks/main.yml"] = [[
- copy: content=new dest=/srv/in/new.conf
- stat: path=/srv/in/new.conf
  register: file
- find: paths=/srv/in patterns=*.conf
  register: found
- slurp: src=/srv/in/new.conf
  register: read
- copy:
    dest: /srv/told
    content: "{{ file.stat.checksum[:8] }} {{ file.stat.mode }} {{ found.matched }} {{ read.content }}"]],
    },
    script = [[ansible.role { role = "read" }]],
    plan = "will-change",
    check = [[test "$(cat /srv/told)" = "$(printf new | sha1sum | cut -c-8) 0644 2 bmV3"]],
    steps = {
      {
        script = [[
          local made = files.temporary { parent = "/srv/in", directory = true, prefix = "a b.", suffix = ".d" }
          files.put { dest = "/srv/told", content = made.path }]],
        plan = false,
        second = false,
        check = [[test "$(stat -c %a "$(cat /srv/told)")" = 700
          test -d /srv/in/a\ b.*.d]],
      },
    },
  },
  {
    name = "a role synchronizes a folder without rsync, and a slash keeps it from removing a file",
    controller = [[mkdir -p site/css; cd site; echo page >index; echo css >css/a; echo log >a.log
      ln -s index l; chmod 750 .]],
    setup = "cd /srv; mkdir www gone; echo stale >www/stale; echo kept >www/kept.log; echo file >file",
    files = {
      ["roles/sync/tasks/main.yml"] = [[
- ansible.posix.synchronize: { src: site/, dest: /srv/www, delete: true, rsync_opts: [--exclude=*.log] }
- synchronize: src=site dest=/srv/sites
- file: path=/srv/{{ item }}/ state=absent
  loop: [file, gone]
]],
    },
    script = [[ansible.role { role = "sync" }]],
    check = [[cd /srv; test "$(echo * www/* sites/site/*.log)" = \
        "file sites www www/css www/index www/kept.log www/l sites/site/a.log"
      test "$(stat -c %a www) $(readlink www/l) $(cat www/css/a)" = "750 index css"]],
  },
  {
    name = "a role's files are planned in the folder and for the owner that a package brings",
    apt = {
      {
        name = "demo",
        version = "1.0",
        files = { ["/etc/demo/demo.conf"] = "packaged\n", ["/etc/demo/example"] = "example\n" },
        postinst = "useradd -r -d /srv/demo demo; chmod 640 /etc/demo/demo.conf",
      },
    },
    files = {
      ["roles/demo/templates/conf.j2"] = "own\n",
      ["roles/demo/tasks/main.yml"] = [[
- apt: name=demo update_cache=yes
- template: src=conf.j2 dest=/etc/demo/demo.conf group=demo setype=etc_t
- copy: src=/etc/demo/example dest=/etc/demo/copy remote_src=yes
- file: path=/etc/demo/example owner=demo mode=+x
- file: src=/etc/demo/example dest=/etc/demo/link state=link
- file: path=/srv/demo/data state=directory owner=demo]],
    },
    script = [[ansible.role { role = "demo" }]],
    second = false,
    check = [[cd /etc/demo; test "$(echo $(stat -Lc %a:%U:%G demo.conf copy link /srv/demo))" = \
      "640:root:demo 644:root:root 755:demo:root 755:demo:root"]],
  },
}

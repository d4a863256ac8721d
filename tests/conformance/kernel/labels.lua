-- The policy gives /srv/*/www a type of its own, which a new folder would not get from its parent.
return {
  slow = true,
  {
    name = "a replaced file keeps its label and a new path gets the policy's",
    hosts = "guest",
    layers = "selinux",
    controller = "mkdir -p new/www; echo new | tee new/file >new/www/file; tar -C new -cf new.tar .",
    setup = [[cd /srv; mkdir put sync unpack get move; echo new | tee /tmp/a /tmp/b >/tmp/c
      echo old | tee put/file sync/file unpack/file get/file >move/file; chcon -t shadow_t ./*/file]],
    script = [[
      files.line { path = "/srv/put/file", line = "new", match = "old", mode = "600" }
      files.link { path = "/srv/put/www", target = "file" }
      files.sync { src = "new", dest = "/srv/sync" }
      files.unarchive { src = "new.tar", dest = "/srv/unpack" }
      files.download { src = "file:///tmp/a", dest = "/srv/get/file", sha256sum = hash.sha256 "new\n" }
      files.download { src = "file:///tmp/a", dest = "/srv/get/www" }
      files.move { src = "/tmp/b", to = "/srv/move/file", overwrite = true }
      files.move { src = "/tmp/c", to = "/srv/move/www" }]],
    check = [[cd /srv; test "$(cat ./*/file | sort -u) $(stat -c %C ./*/file | cut -d: -f3 | sort -u)" = "new shadow_t"
      test -z "$(restorecon -Rnv /srv/*/www)"
      test "$(stat -c %C ./*/www | cut -d: -f3 | sort -u)" = httpd_sys_content_t]],
  },
  {
    name = "a label is set in part on a path and what it holds, also through a playbook's tasks",
    hosts = "guest",
    layers = "selinux",
    setup = "mkdir -p /opt/site/below; touch /opt/site/below/file /opt/other; ln -s /opt/other /opt/site/link",
    files = {
      ["roles/site/tasks/main.yml"] = [[
- copy: content=x dest=/opt/page setype=public_content_t seuser=user_u
- file: path=/opt/folder state=directory setype=public_content_t]],
    },
    script = [[
      selinux.label { path = "/opt/site", se_type = "httpd_sys_content_t", recursive = true }
      ansible.role { role = "site" }]],
    check = [[cd /opt; test "$(find site -exec stat -c %C {} + | cut -d: -f3 | sort -u)" = httpd_sys_content_t
      test "$(stat -c %C other | cut -d: -f3)" != httpd_sys_content_t
      test "$(stat -c %C page | cut -d: -f1,3) $(stat -c %C folder | cut -d: -f3)" = \
        "user_u:public_content_t public_content_t"]],
  },
  {
    name = "a role's tasks set the running mode and a boolean",
    hosts = "guest",
    layers = "selinux",
    ignore_writes = "/var/lib/selinux/default/semanage.read.LOCK",
    files = {
      ["roles/labels/tasks/main.yml"] = [[
- seboolean: name=httpd_can_sendmail state=yes
- selinux: state=enforcing policy=default]],
    },
    script = [[ansible.role { role = "labels" }]],
    check = [[getenforce | grep Enforcing
      grep -x SELINUX=enforcing /etc/selinux/config
      getsebool httpd_can_sendmail | grep ' on$']],
  },
  {
    name = "a context rule labels the files that it decides and no others",
    hosts = "guest",
    layers = "selinux",
    ignore_writes = "/var/lib/selinux/default/semanage.read.LOCK",
    setup = [[mkdir -p /opt/site /opt/site2; cd /opt; touch site2/own 'site/a from b' "$(printf 'site/c\n\377')"
      chcon -t public_content_t site2/own site/a*]],
    script = [[selinux.context { target = "/opt/site(/.*)?", se_type = "httpd_sys_content_t" }]],
    plan = false,
    second = false,
    check = [[test "$(stat -c %C /opt/site /opt/site/* | cut -d: -f3 | sort -u)" = httpd_sys_content_t
      stat -c %C /opt/site2/own | grep public_content_t]],
    steps = {
      {
        setup = "chcon -t tmp_t /opt/site/a*",
        plan_shows = "the label of /opt/site/a from b: tmp_t -> httpd_sys_content_t",
        check = [[test -z "$(restorecon -Rnv /opt/site)"]],
      },
      {
        script = [[selinux.context { target = "/opt/site(/.*)?", present = false }]],
        plan = false,
        second = false,
        check = [[test "$(stat -c %C /opt/site /opt/site/* | cut -d: -f3 | sort -u)" = usr_t]],
      },
    },
  },
}

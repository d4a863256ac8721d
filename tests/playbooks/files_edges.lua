return {
  slow = true,
  controller = [[mkdir -p files/tree/sub/deep files/tree/empty/inner files/outside; cd files; echo one >one; chmod 700 one
    echo a >tree/a; echo b >tree/sub/deep/b; echo o >outside/o; chmod 755 tree/a; ln -s a tree/link
    ln -s ../outside tree/folder; ln -s nothing tree/dangling; cd ..; chmod 751 templates/t.j2; echo pw >password]],
  flags = { "--vault-password-file", "password" },
  setup = [[cd /srv; for name in f1 f2 f3 f4 f5 f6 f7 f8 f9; do echo $name >$name; ln -s $name l$name; done
    mkdir -p d1 d2 empty full/x r/sub src/sub src/empty t3/sub merged/sub; ln -s d1 ld1; ln -s d2 ld2; ln -s nothing dangling
    echo x >r/sub/x; chmod 700 r/sub/x; echo y >r/y; echo s >src/s; echo t >src/sub/t; chmod 750 src/s src/sub
    chown daemon src/s; ln -s s src/link; echo other >merged/s; chmod 600 merged/s; mkdir -m 2775 shared; chgrp adm shared
    mkdir -m 2755 sgid]],
  -- The first two are among the differences of `copy`. Reading /srv/dated moves its time of access.
  ignore = { "/srv/merged/link", "/srv/plain_copy" },
  ignore_changed = { "site.yml:42" },
  drift = "cd /srv; chmod 700 t1/sub t1/empty t1/empty/inner c1/src/sub; chown ops t1/sub t1/empty c2/s; echo new >src/s",
  probe = "cd /srv; stat -c '%n %h' f8 hard; date -r dated +%s",
}

return {
  controller = [[mkdir -p app/bin files; echo tool >app/bin/tool; chmod 755 app/bin/tool; echo read >app/README
    tar -czf files/app.tgz --owner=daemon --group=1234 --mtime=2020-01-01 app]],
  http = {
    ["/app.tgz"] = { file = "files/app.tgz" },
    ["/one"] = "one",
    ["/moved"] = { status = 302, headers = { Location = "/one" } },
  },
  setup = [[cd /srv; mkdir -p opt bin got parts/sub; echo a >parts/10-a.conf; printf b >parts/20-b.conf
    echo c >parts/.hidden.conf; echo d >parts/sub/d.conf; echo e >parts/e.txt]],
  drift = "cd /srv; echo drift | tee got/summed opt/app/README >parts/10-a.conf; rm bin/README",
  ignore = { "files/app.tgz" },
}

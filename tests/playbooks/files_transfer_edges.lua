return {
  slow = true,
  controller = [[mkdir -p app/bin app/doc files/parts; echo tool >app/bin/tool; chmod 775 app/bin/tool
    echo read >app/README; echo more >app/doc/README; echo log >app/a.log; ln -s bin/tool app/link; chmod 750 app
    find app -exec touch -hd 2020-01-01 {} +; tar -czf files/app.tgz --owner=daemon --group=adm app
    tar -C app -cf files/dot.tar .; (cd app; zip -qr ../files/app.zip .); printf one | sha256sum | sed 's/-/one/' >SUMS
    echo 1 >files/parts/1; printf 2 >files/parts/2]],
  http = {
    ["/app.tgz"] = { file = "files/app.tgz" },
    ["/one"] = "one",
    ["/SUMS"] = { file = "SUMS" },
    ["/offer"] = { body = "two", headers = { ["Content-Disposition"] = 'attachment; filename="offered"' } },
  },
  setup = [[cd /srv; mkdir -p got u1 u2 u3 u4 u5 u6/app/bin f/sub/deep shared/sub; chown ops u5
    echo old >got/forced; chmod 600 got/forced; echo old >got/asked; echo x >shared/sub/x
    printf 'a\nkey = 1\n' >f/a.ini; head -c 3000 /dev/zero >f/big; touch -d 2001-01-01 f/old f/.dot 'f/[x]' f/sub/deep/z
    touch f/sub/b.ini 'f/line
break'; ln -s sub f/link]],
  drift = "cd /srv; rm u3/bin/tool; setfacl -Rb shared",
  probe = "cd /srv; getfacl -p shared shared/sub shared/sub/x | grep -v default:mask",
  ignore = { "files" },
}

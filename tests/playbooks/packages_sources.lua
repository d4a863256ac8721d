return {
  layers = "deb822",
  apt = { { name = "demo", version = "1.0" } },
  controller = "cat files/one.asc files/two.asc >both.asc",
  http = { ["/both.asc"] = { file = "both.asc" }, ["/one.asc"] = { file = "files/one.asc" } },
  setup = [[
    printf '# deb http://a.example/debian one main\ndeb [arch=i386] http://b.example two main\n' >/etc/apt/sources.list
  ]],
  drift = "echo '# mine' >>/etc/apt/sources.list.d/my-app.sources; rm /etc/apt/trusted.gpg",
  -- gpg adds packets of its own to a keyring, so the keys are compared in place of the bytes.
  probe = [[
    for file in /etc/apt/trusted.gpg /etc/apt/keyrings/shared.gpg; do
      stat -c %a $file; gpg --homedir /run --show-keys --with-colons $file | grep ^fpr
    done
    debconf-show demo | sort
  ]],
  ignore = {
    "/root/.gnupg",
    "/etc/apt/trusted.gpg",
    "/etc/apt/trusted.gpg~",
    "/etc/apt/keyrings/shared.gpg",
    "/etc/apt/keyrings/shared.gpg~",
  },
}

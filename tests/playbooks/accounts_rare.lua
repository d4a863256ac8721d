return {
  slow = true,
  setup = [[for name in mover stayer locked relocked unlocked keeper; do useradd -m -G mail "$name"; done
    echo mine >/home/mover/file && mkdir /srv/skeleton && echo hello >/srv/skeleton/greeting
    usermod -p '!$6$salt$IxDD3jeSOb5eB1CX5LBsqZFVkJdido3OUILO5Ifz5iwMuTS4XMS130MTSuDDl3aCI6WouIL9AjRbLCelDCy.g.' locked
    usermod -p '!$6$other$hash' -e 2040-01-01 relocked && usermod -p '!$6$other$hash' unlocked]],
  -- Ansible never finds the last slash that usermod has dropped.
  ignore_changed = { "site.yml:8" },
  drift = "usermod -p '*' fresh && usermod -f 2 low",
}

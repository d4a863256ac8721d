directories = {"/srv/data": {"mode": "0755"}}
pkg_apt, actions, svc_systemd, files = {}, {}, {}, {}

for name in ["api", "queue", "search", "mailer"]:
    pkg_apt[name] = {}
    actions[f"create_{name}"] = {
        "command": f"echo schema > /srv/data/{name}.db",
        "unless": f"test -e /srv/data/{name}.db",
        "needs": ["directory:/srv/data"],
    }
    actions[f"register_{name}"] = {
        "command": f"echo {name} >> /srv/data/registry",
        "unless": f"grep -qx {name} /srv/data/registry",
        "needs": ["directory:/srv/data"],
    }
    svc_systemd[name] = {"needs": [f"pkg_apt:{name}", f"action:create_{name}", f"action:register_{name}"]}
    files[f"/etc/{name}.conf"] = {
        "source": "service.conf.j2",
        "content_type": "jinja2",
        "mode": "0644",
        "triggers": [f"svc_systemd:{name}:restart"],
    }

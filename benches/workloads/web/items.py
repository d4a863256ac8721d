from base64 import b64encode

owner = {"owner": "svc1", "group": "team1"}

pkg_apt = {name: {} for name in ["curl", "git", "cron", "acl"]}
groups = {f"team{n}": {} for n in range(1, 4)}
users = {f"svc{n}": {"shell": "/bin/bash"} for n in range(1, 6)}
# BundleWrap makes no home for a user.
directories = {f"/home/{user}": {"owner": user, "group": user} for user in users}
# It edits no lines, so it is given the whole file. To replace one as text it would need `file` on the host.
options = "".join(f"OPTION_{n}=on\n" for n in range(1, 11))
files = {"/etc/environment": {"content": b64encode(options.encode()).decode(), "content_type": "base64"}}
symlinks = {f"/srv/current{n}": {"target": "/srv/app1"} for n in range(1, 6)}

for n in range(1, 11):
    directories[f"/srv/app{n}"] = {"mode": "0755", **owner}
    files[f"/srv/app{n}/app.conf"] = {"source": "app.conf.j2", "content_type": "jinja2", "mode": "0640", **owner}
    files[f"/srv/app{n}/index.html"] = {"source": "page.txt", "mode": "0644", **owner}
for n in range(1, 6):
    files[f"/srv/app{n}/robots.txt"] = {"source": "page.txt", "mode": "0644", **owner}

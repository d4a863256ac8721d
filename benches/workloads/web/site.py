from pyinfra.operations import apt, files, server

owner = {"user": "svc1", "group": "team1"}

apt.packages(packages=["curl", "git"])
apt.packages(packages=["cron", "acl"])
for n in range(1, 4):
    server.group(group=f"team{n}")
for n in range(1, 6):
    server.user(user=f"svc{n}", shell="/bin/bash")
for n in range(1, 11):
    files.directory(path=f"/srv/app{n}", mode="755", **owner)
for n in range(1, 11):
    files.template(src="app.conf.j2", dest=f"/srv/app{n}/app.conf", mode="640", **owner)
for n in range(1, 11):
    files.put(src="page.txt", dest=f"/srv/app{n}/index.html", mode="644", **owner)
for n in range(1, 6):
    files.put(src="page.txt", dest=f"/srv/app{n}/robots.txt", mode="644", **owner)
for n in range(1, 11):
    files.line(path="/etc/environment", line=f"OPTION_{n}=on")
for n in range(1, 6):
    files.link(path=f"/srv/current{n}", target="/srv/app1")

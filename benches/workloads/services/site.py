from pyinfra import host
from pyinfra.facts.files import File, FindInFile
from pyinfra.operations import apt, files, server, systemd

configs = {}

files.directory(path="/srv/data", mode="755")
for name in ["api", "queue", "search", "mailer"]:
    apt.packages(packages=[name])
    if not host.get_fact(File, path=f"/srv/data/{name}.db"):
        server.shell(commands=[f"echo schema > /srv/data/{name}.db"])
    if not host.get_fact(FindInFile, path="/srv/data/registry", pattern=f"^{name}$"):
        server.shell(commands=[f"echo {name} >> /srv/data/registry"])
    systemd.service(service=name, running=True, enabled=True)
    configs[name] = files.template(src="service.conf.j2", dest=f"/etc/{name}.conf", mode="644")
for name, config in configs.items():
    systemd.service(service=name, restarted=True, _if=config.did_change)

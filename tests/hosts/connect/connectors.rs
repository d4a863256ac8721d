use super::{AUTO, Client, Reached};
use crate::support::lab::Lab;
use crate::support::{Project, cache, quote, sh};

client_tests![AUTO: [chroot_stays_inside_its_folder, wrong_connectors_are_named, podman_runs_in_the_container]];

fn chroot_stays_inside_its_folder(lab: &Lab, client: Client) {
    let host = lab.debian();
    host.power_off();
    client.project.sh(&format!("cp -a /dev/null {}/dev", quote(host.root())));
    let client = client.env("CONTROLLER_TOKEN", "not for hosts");
    let entries = format!("'@chroot{}'", host.root().display());
    client.reach(&entries).expect_login("root", &host);
    client.start("env", &[]).wait().expect_ok().expect_no_text("not for hosts");
    let script = "files.put { content = 'inside', dest = '/run/greeting' }";
    client.project.run(script).expect_ok().expect_statuses(&["executed-changed"]);
    client.project.run(script).expect_statuses(&["skipped"]);
    assert_eq!(host.read("/run/greeting"), "inside");
    assert!(!client.project.exists("/run/greeting"));
}

fn wrong_connectors_are_named(_: &Lab, client: Client) {
    client.project.sh("mkdir empty");
    client.reach("'@chroot/run/absent'").expect_failure(&["/run/absent is not a folder"]);
    client.reach(&format!("'@chroot{}'", client.path("empty"))).expect_failure(&["a working /bin/sh"]);
    let run = client.env("PATH", "/nowhere").reach("'@docker/app', '@podman/app'");
    run.expect_failure(&["`docker` is not on PATH", "`podman` is not on PATH"]);
}

/// The engine needs a machine of its own, so `deploy` runs on the host. `docker` is podman under that name.
fn podman_runs_in_the_container(lab: &Lab, _: Client) {
    let host = lab.host().layer("containers").boot();
    host.write_with_mode("/usr/local/bin/deploy", std::fs::read(Project::BINARY).unwrap(), 0o755);
    host.sh("mkdir -p /image/bin /image/etc; cp /bin/busybox /image/bin; ln -s podman /usr/bin/docker
             cp -L --parents $(ldd /bin/busybox | grep -o '/[^ ]*') /image
             chroot /image /bin/busybox --install -s /bin
             tar -C /image -c . | podman import - demo; podman run -d --name app demo /bin/sleep 600");
    // A debug build reads its Lua from the source tree.
    let (repository, root) = (quote(cache::repository()), quote(host.root()));
    sh(&format!("cp -R --parents {repository}/operations {repository}/facts {repository}/lib {root}"));
    for engine in ["podman", "docker"] {
        host.write("/root/deploy.lua", format!("files.put {{ content = 'inside', dest = '/{engine}' }}"));
        let run = format!("cd /root; deploy run @{engine}/app deploy.lua --yes");
        assert!(host.sh(&run).contains("changed"));
        assert_eq!(host.sh(&format!("podman exec app cat /{engine}")), "inside");
        host.sh(&format!("{run} --expect-no-change"));
        let absent = host.try_sh(&format!("deploy exec @{engine}/absent -- true"));
        assert!(absent.code == Some(1) && (absent.stdout + &absent.stderr).contains(&format!("`{engine} ps`")));
    }
}

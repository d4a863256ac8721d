//! The examples that span hosts.

use crate::support::lab::Lab;

crate::host_tests![
    #[slow]
    the_rolling_update_takes_one_host_out_at_a_time,
    a_bad_release_stops_at_the_canary_and_a_good_one_reaches_all,
    the_provision_example_configures_the_hosts_that_it_made,
];

fn the_rolling_update_takes_one_host_out_at_a_time(lab: &Lab) {
    let hosts = ["lb1", "web1", "web2", "web3"].map(|name| {
        let host = lab.host().systemd().layer("web").boot();
        lab.name(&format!("{name}.example"), &host.address);
        lab.trust(&format!("{name}.example"));
        host
    });
    let names: String = ["lb1", "web1", "web2", "web3"]
        .iter()
        .zip(&hosts)
        .map(|(name, host)| format!("{} {name}.example\n", host.address))
        .collect();
    hosts.iter().for_each(|host| host.write("/etc/hosts", host.read("/etc/hosts") + &names));
    let project = lab.project(&[]);
    project.copy_from("examples/rolling-update");
    project.deploy(&["plan", "inventory.lua"]).expect_ok().expect_text("waits on what lb1.example does above");
    project.deploy(&["run", "inventory.lua", "--yes"]).expect_ok();

    let run = project.deploy(&["run", "inventory.lua", "--yes", "--data", "release=2"]);
    run.expect_ok().expect_no_text("unplanned");
    let switches = run.text();
    let executed = switches.lines().filter(|line| line.contains("executed-changed") && line.contains("Set web"));
    let order: Vec<_> = executed.filter_map(|line| line.split("Set ").nth(1)?.split(" (").next()).collect();
    let expected: Vec<_> =
        (1..=3).flat_map(|web| ["maint", "ready"].map(|state| format!("web{web}.example to {state}"))).collect();
    assert!(
        order.iter().zip(&expected).all(|(line, expected)| line.starts_with(expected)) && order.len() == 6,
        "{run}"
    );
    crate::support::eventually("the load balancer serves the new release", || {
        hosts[0].try_sh("for n in 1 2 3; do curl -s lb1.example; done").stdout == "release 2\n".repeat(3)
    });
    project.deploy(&["run", "inventory.lua", "--data", "release=2", "--expect-no-change"]).expect_ok();
}

fn a_bad_release_stops_at_the_canary_and_a_good_one_reaches_all(lab: &Lab) {
    let hosts = [lab.debian(), lab.debian(), lab.debian()];
    let project = lab.project(&[&hosts[0], &hosts[1], &hosts[2]]);
    let script = r#"stage("roll", { serial = 1 }, function()
        files.put { dest = "/srv/release", content = host.data.release }
        server.shell { commands = "false", unless = "grep -q good /srv/release" }
      end)
      files.file { path = "/srv/announced" }"#;
    let bad = project.run_with(script, &["--data", "release=bad"]);
    assert_eq!(bad.expect_code(1).host_statuses(), ["failed", "not-run", "not-run"]);
    assert_eq!(hosts.each_ref().map(|host| host.exists("/srv/release")), [true, false, false]);

    project.run_with(script, &["--data", "release=good"]).expect_ok();
    assert!(hosts.iter().all(|host| host.read("/srv/release") == "good" && host.exists("/srv/announced")));
    project.run_with(script, &["--data", "release=good", "--expect-no-change"]).expect_ok();
}

fn the_provision_example_configures_the_hosts_that_it_made(lab: &Lab) {
    let (early, late) = (lab.debian(), lab.debian());
    let project = lab.project(&[]).env("DEPLOY_TERRAFORM", lab.tool("tofu"));
    project.copy_from("examples/provision");
    let inventory =
        project.read("inventory.lua").replace("192.0.2.11", &early.address).replace("192.0.2.12", &late.address);
    project.write(
        "inventory.lua",
        inventory.replace("\"@local\",", &format!("\"@local\", state_dir = {:?},", project.state_dir())),
    );
    project
        .deploy(&["plan", "inventory.lua"])
        .expect_ok()
        .expect_statuses(&["will-change"])
        .expect_text("terraform_data.web");
    assert!(!project.exists("infra/terraform.tfstate"));

    late.power_off();
    let mut running = project.start(&["run", "inventory.lua", "--yes"]);
    running.wait_until("it waits for the late host", |running| running.text().contains("waiting for SSH"));
    late.power_on();
    running.wait().expect_ok();
    for host in [&early, &late] {
        assert_eq!(host.read("/etc/motd"), format!("Welcome to {}\n", host.address));
    }
    let again = project.deploy(&["run", "inventory.lua"]);
    assert_eq!([0, 1, 2].map(|host| again.expect_ok().statuses_of(host)), [["skipped"]; 3]);
}

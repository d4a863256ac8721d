//! Ansible's facts, beside what the real `setup` gathers on the same host.

use crate::support::lab::{Host, Lab};
use crate::support::{Project, Run, quote};

crate::host_tests![are_those_of_setup, name_other_systems_as_setup_does, are_read_only_when_they_are_used];

const SYSTEM: &str = "distribution distribution_version distribution_major_version distribution_minor_version \
                      distribution_release distribution_file_variety os_family";

fn project_of(lab: &Lab, hosts: &[&Host]) -> Project {
    let project = lab.project(&Vec::from_iter(hosts.iter().map(|host| *host as _)));
    let names = String::from_iter((1..=hosts.len()).map(|number| format!("host{number} ansible_user=root\n")));
    project.write("hosts", names);
    project
}

fn run(project: &Project, script: &str) -> Run {
    project.write("deploy.lua", script).deploy(&["run", "hosts", "--yes", "--limit", "host1"])
}

/// Each is an expression that starts with a fact's name.
fn compare(lab: &Lab, host: &Host, subset: &str, facts: &str) {
    let project = project_of(lab, &[host]);
    let line = |fact| format!("{fact} {{{{ [ansible_{fact} | default('undefined')] }}}}\n");
    project.write("t.j2", String::from_iter(facts.split_whitespace().map(line)));
    let task = "{ copy: { content: \"{{ lookup('template', 't.j2') }}\", dest: theirs }, delegate_to: localhost }";
    project.write("site.yml", format!("- {{ hosts: all, gather_subset: [{subset}], tasks: [{task}] }}"));
    let playbook = format!("ANSIBLE_SSH_ARGS=-C ANSIBLE_PIPELINING=1 {}", quote(lab.tool("ansible-playbook")));
    project.sh(&format!("LC_ALL=C.UTF-8 {playbook} -i hosts site.yml >log 2>&1 </dev/null || ! cat log >&2"));
    run(&project, "files.template { src = 't.j2', dest = '/srv/ours', ansible = true }").expect_ok();
    let (ours, theirs) = (host.read("/srv/ours"), project.read("theirs"));
    let differences = Vec::from_iter(ours.lines().zip(theirs.lines()).filter(|(ours, theirs)| ours != theirs));
    assert!(ours == theirs, "ours, then Ansible's: {differences:#?}");
}

fn are_those_of_setup(lab: &Lab) {
    let host = lab.host().own_network().boot();
    host.sh(r#"ip link add br-lan type bridge; ip link set br-lan up
        ip address add 10.9.0.2/22 brd + dev br-lan; ip address add 10.9.0.3/22 dev br-lan
        ip address add 10.8.0.1/24 dev br-lan label br-lan:1; ip address add 10.7.0.1 peer 10.7.0.2 dev br-lan
        ip address add 10.6.0.1/24 metric 100 brd + dev br-lan
        ip address add fd00:9::2/64 dev br-lan nodad
        ip route replace default via 10.9.0.1; ip -6 route replace default via fd00:9::1
        hostname web.shop.test; echo '10.9.0.2 web web.shop.test' >>/etc/hosts
        printf 'search a.test b.test\nnameserver 10.9.0.1\n# x\noptions rotate ndots:2\n' >/etc/resolv.conf
        mkdir -p /etc/ansible/facts.d; cd /etc/ansible/facts.d
        printf '[main]\nPort = 80\n' >a.fact; printf '#!/bin/sh\necho %s\n' "'{\"z\": 1, \"a\": null}'" >b.fact; chmod +x b.fact"#);
    let others = "architecture machine kernel kernel_version system userspace_bits userspace_architecture machine_id \
        hostname nodename fqdn domain service_mgr pkg_mgr selinux selinux_python_present apparmor fips \
        virtualization_type virtualization_role memtotal_mb swaptotal_mb memory_mb.real.total memory_mb.swap \
        processor processor_count processor_cores processor_threads_per_core processor_vcpus processor_nproc \
        mounts|map(attribute='mount')|sort mounts|map(attribute='options')|sort mounts|map(attribute='size_total')|sort \
        mounts|map('list')|first lsb dns env.HOME env.USER env.NOWHERE local.a local.b facts.ansible_local.a \
        user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_group_id \
        date_time|list date_time.tz date_time.tz_dst date_time.tz_offset date_time.iso8601_micro|length \
        default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses interfaces|sort lo.ipv4 lo.ipv6 lo.type \
        lo.macaddress lo.active br_lan.ipv4 br_lan.ipv4_secondaries br_lan.ipv6 br_lan.type br_lan.mtu br_lan.speed \
        python_version python.version python.version_info python.executable python.type system_vendor product_name \
        product_version flags systemd.version systemd.features \
        br_lan_1 eth7 facts.br_lan.device facts.get('os_family') facts.get('nothing',1) facts.nothing";
    compare(lab, &host, "all", &format!("{SYSTEM} {others}"));
}

fn name_other_systems_as_setup_does(lab: &Lab) {
    let host = lab.debian();
    host.sh("rm -f /usr/bin/lsb_release /etc/debian_version /etc/os-release");
    for (release, file, line) in [
        ("NAME=Ubuntu\nID=ubuntu\nVERSION_ID=24.04\nVERSION_CODENAME=noble", "lsb-release", "DISTRIB_ID=Ubuntu"),
        (
            "NAME=\"Rocky Linux\"\nID=rocky\nVERSION_ID=9.4\nVERSION=\"9.4 (Blue Onyx)\"",
            "redhat-release",
            "Rocky Linux release 9.4 (Blue Onyx)",
        ),
        ("NAME=\"Alpine Linux\"\nID=alpine\nVERSION_ID=3.22.1", "alpine-release", "3.22.1"),
    ] {
        host.sh(&format!("rm -f /etc/*-release; echo '{release}' >/etc/os-release; echo '{line}' >/etc/{file}"));
        compare(lab, &host, "'!all', '!min', distribution, lsb", &format!("{SYSTEM} lsb"));
    }
}

fn are_read_only_when_they_are_used(lab: &Lab) {
    let hosts = [(); 3].map(|()| lab.host().own_network().boot());
    for (host, number) in hosts.iter().zip(1..) {
        host.sh(&format!(
            "ip link add br0 type bridge; ip link set br0 up; ip address add 10.9.0.{number}/24 dev br0
            ip route replace default via 10.9.0.254"
        ));
    }
    let project = project_of(lab, &hosts.each_ref());
    project.write("group_vars/all.yml", "suite: '{{ ansible_distribution_release }}'");
    let render = |text: &str| {
        project.write("t.j2", text);
        run(&project, "files.template { src = 't.j2', dest = '/srv/out', ansible = true }")
    };
    let trips = |text: &str| {
        render(text).expect_ok();
        render(text).expect_ok().round_trips()
    };
    let plain = trips("text");
    assert_eq!(trips("{{ ansible_foo | default(1) }} {{ ansible_port is defined }}"), plain);
    assert!(trips("{{ ansible_kernel }} {{ ansible_facts.architecture }} {{ ansible_system }}") <= plain + 1);

    render("{% for h in groups.all %}{{ hostvars[h].ansible_default_ipv4.address }} {% endfor %}").expect_ok();
    assert_eq!(hosts[0].read("/srv/out"), "10.9.0.1 10.9.0.2 10.9.0.3 ");
    render("{{ ansible_date_time.iso8601_micro }}").expect_ok().expect_statuses(&["executed-changed"]);
    run(&project, "files.put { dest = '/srv/out', content = host.data.suite }").expect_ok();
    assert_eq!(hosts[0].read("/srv/out"), "bookworm");

    render("{{ ansible_devices | default({}) }}").expect_code(2).expect_text("`devices` is not supported");
    render("{{ ansible_lo.features | default({}) }}").expect_code(2).expect_text("`lo.features` is not supported");
    hosts[0].sh("rm /etc/os-release; echo ID=other >/etc/os-release");
    render("{{ ansible_os_family | default('') }}")
        .expect_code(2)
        .expect_text("`os_family` is not supported on this host");
}

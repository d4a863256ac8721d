use std::net::{TcpListener, TcpStream};

use super::{AUTO, BOTH, Client, Reached, WHO};
use crate::support::eventually;
use crate::support::lab::Lab;

client_tests![
    BOTH: [
        each_failure_is_named_and_other_hosts_go_on,
        a_host_that_never_answers_times_out,
        names_with_shell_syntax_run_nothing,
        a_busy_server_is_tried_again,
        a_killed_run_leaves_no_connection,
    ],
    AUTO: [a_silent_connection_is_noticed],
];

fn each_failure_is_named_and_other_hosts_go_on(lab: &Lab, client: Client) {
    let _host = lab.debian();
    let run = client.reach("'host1', 'host1:9', 'absent.invalid'");
    run.expect_code(1).expect_text("in-as-root-on-host1").expect_text("connection refused by host1:9");
    run.expect_text("cannot resolve the name absent.invalid");
}

fn a_host_that_never_answers_times_out(_: &Lab, client: Client) {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = mute.local_addr().unwrap();
    let run = client.reach_with(&format!("'{address}'"), &["--connect-timeout", "1"]);
    run.expect_failure(&[&format!("connecting to {address} timed out after 1 s"), "--connect-timeout"]);
}

fn names_with_shell_syntax_run_nothing(lab: &Lab, client: Client) {
    lab.ssh_config("Host odd\n HostName a;touch${IFS}ran\nHost *\n ProxyCommand echo %h %r");
    for entries in [
        "'-oProxyCommand=touch ran'",
        "'a$(touch ran)'",
        "'a', ssh_hostname = 'a;touch ran'",
        "'a', ssh_user = '`touch ran`'",
        "'a', ssh_jump = '-oProxyCommand=touch ran'",
        "'odd'",
    ] {
        let run = client.reach(entries);
        assert!(matches!(run.code, Some(1 | 2)) && !client.project.exists("ran"), "{run}");
        run.expect_no_text("ProxyCommand ended");
    }
}

fn a_busy_server_is_tried_again(lab: &Lab, client: Client) {
    let host = lab.host().setup("sed -i 's/^MaxStartups.*/MaxStartups 2/' /etc/ssh/sshd_config").boot();
    lab.ssh_config("Host web*\n HostName host1");
    let link = lab.link(&host);
    // An earlier connection may still hold a place, so only those that were greeted count.
    let mut idle = Vec::new();
    eventually("both places are taken", || {
        let (mut stream, mut greeting) = (TcpStream::connect((host.address.as_str(), 22)).unwrap(), [0; 4]);
        if std::io::Read::read_exact(&mut stream, &mut greeting).is_ok() && greeting == *b"SSH-" {
            idle.push(stream);
        }
        idle.len() == 2
    });
    let mut running = client.inventory(&format!("'{}', 'web[1:8]'", link.address)).start(WHO, &[]);
    running.wait_until("it is dropped and comes back", |_| link.connections() > 1);
    drop(idle);
    running.wait().expect_login("root", &host);
}

fn a_killed_run_leaves_no_connection(lab: &Lab, client: Client) {
    let host = lab.debian();
    client.project.sh("mkdir /run/short");
    let client = client.env("TMPDIR", "/run/short");
    let mut running = client.inventory("'host1'").start("touch /started; sleep 300", &[]);
    running.wait_until("the command runs", |_| host.exists("/started"));
    running.kill();
    eventually("the connection closes", || client.project.sh("ss -Htn state established").is_empty());
    eventually("the control folder goes", || client.project.sh("ls /run/short").is_empty());
}

/// One test for both back ends, idle and mid-upload, since each has to wait out the real limit.
fn a_silent_connection_is_noticed(lab: &Lab, _: Client) {
    let host = lab.debian();
    let cases = BOTH.into_iter().flat_map(|mode| [(mode, false), (mode, true)]);
    let silenced = cases.map(|(mode, uploading)| {
        let (client, link) = (Client::new(lab, mode), lab.link(&host).delay(std::time::Duration::from_millis(100)));
        let mark = format!("/{}", link.address);
        client.inventory(&format!("'{}', state_dir = '{mark}.state'", link.address));
        let mut running = if uploading {
            client.project.write("big", vec![7; 64 << 20]);
            client.project.start_run(&format!("files.put {{ src = 'big', dest = '{mark}' }}"), &["--ssh", mode])
        } else {
            client.start(&format!("touch {mark}; sleep 600"), &[])
        };
        running.wait_until("it is under way", |_| host.exists(&mark) || link.bytes_sent() > 1 << 20);
        link.go_silent();
        (client, link, running)
    });
    for (_client, _link, running) in silenced.collect::<Vec<_>>() {
        running.wait().expect_code(1).expect_text("connection");
    }
}

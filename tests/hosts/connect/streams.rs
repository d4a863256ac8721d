use super::{BOTH, Client};
use crate::support::lab::{Host, Lab};

client_tests![BOTH: [bulk_data_arrives_whole, one_session_a_connection_is_enough]];

/// Larger than every window and buffer on the way.
fn move_megabytes(client: &Client, host: &Host, entries: &str) {
    client.inventory(entries).project.sh("head -c 12000000 /dev/urandom >big");
    let script = "files.put { src = 'big', dest = '/big', _sudo = true }
                  server.shell { commands = 'head -c 6000000 /dev/zero >&2; id -un >~/who' }";
    client.project.run_with(script, &["--ssh", client.mode]).expect_ok();
    assert!(host.read_bytes("/big") == std::fs::read(client.project.path("big")).unwrap());
    assert_eq!(host.read("/home/ops/who"), "ops\n");
}

fn bulk_data_arrives_whole(lab: &Lab, client: Client) {
    let (openssh, dropbear) = (lab.debian(), lab.dropbear());
    move_megabytes(&client, &openssh, "'ops@host1'");
    move_megabytes(&client, &dropbear, &format!("'ops@{}', ssh_jump = 'host1'", dropbear.address));
}

fn one_session_a_connection_is_enough(lab: &Lab, client: Client) {
    move_megabytes(&client, &lab.host().sshd_config("MaxSessions 1").boot(), "'ops@host1'");
}

//! `deploy secret`, and the sources of secrets. Host tests compare the files with the real `age`.

use std::os::unix::fs::PermissionsExt;

use age::secrecy::ExposeSecret;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, Run};

const PLAIN: &str = "correct horse\n";

/// Writes a private key to `file`, and returns its public key.
#[expect(deprecated, reason = "this is the kind of key that `age-keygen` makes")]
fn new_key(project: &Project, file: &str) -> String {
    let key = age::x25519::Identity::generate();
    project.write(file, format!("# a comment\n{}\n", key.to_string().expose_secret()));
    key.to_public().to_string()
}

/// `token.age`, for the user's own key and for the one in `other.key`.
fn shared_secret() -> Project {
    let project = Project::new();
    let keys = [new_key(&project, "../home/.config/age/keys.txt"), new_key(&project, "other.key")];
    project.write("token", PLAIN).deploy(&["secret", "encrypt", "token", "-r", &keys[0], "-r", &keys[1]]).expect_ok();
    project.sh("rm token; mkdir ../run");
    let run = project.path("../run");
    project.env("XDG_RUNTIME_DIR", run)
}

fn decrypt(project: &Project, flags: &[&str]) -> Run {
    project.deploy(&[&["secret", "decrypt", "token.age"], flags].concat())
}

fn start_edit(project: &Project, editor: &str, flags: &[&str]) -> crate::support::Running {
    project.write_executable("my editor", &format!("#!/bin/sh\n{editor}\n"));
    project.start_with(&[&["secret", "edit", "token.age"], flags].concat(), |command| {
        command.env("EDITOR", "'./my editor'");
    })
}

fn assert_no_plaintext_left(project: &Project) {
    assert_eq!(project.sh("ls -A ../run; grep -rl 'correct horse' .. || true"), "");
}

#[test]
fn each_recipient_and_nobody_else_can_decrypt() {
    let project = shared_secret();
    assert_eq!(decrypt(&project, &[]).expect_ok().stdout, PLAIN);
    assert_eq!(decrypt(&project, &["-i", "other.key"]).expect_ok().stdout, PLAIN);
    new_key(&project, "stranger.key");
    decrypt(&project, &["-i", "stranger.key"]).expect_code(2).expect_text("not encrypted to a key in stranger.key");
}

#[test]
fn a_decrypted_file_is_private() {
    let project = shared_secret();
    decrypt(&project, &["-o", "plain"]).expect_ok();
    assert_eq!(project.read("plain"), PLAIN);
    assert_eq!(project.path("plain").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_key_can_come_from_the_environment() {
    let project = shared_secret();
    project.sh("rm -r ../home/.config");
    decrypt(&project, &[]).expect_code(2).expect_text("DEPLOY_AGE_KEY");
    let key = project.read("other.key");
    for (name, value) in [("DEPLOY_AGE_KEY", key.as_str()), ("DEPLOY_AGE_KEY_FILE", "other.key")] {
        let run =
            project.start_with(&["secret", "decrypt", "token.age"], |command| _ = command.env(name, value)).wait();
        assert_eq!(run.expect_ok().stdout, PLAIN);
    }
}

#[test]
fn a_private_key_in_the_wrong_place_is_not_printed() {
    let project = shared_secret();
    let key = project.read("other.key").lines().last().unwrap().to_owned();
    for flags in [["-r", &key], ["-R", "other.key"], ["-i", &key]] {
        project.deploy(&[&["secret", "encrypt", "other.key"][..], &flags].concat()).expect_code(2).expect_no_text(&key);
    }
    decrypt(&project.env("DEPLOY_AGE_KEY_FILE", &key), &[]).expect_code(2).expect_no_text(&key);
}

#[test]
fn recipients_come_from_the_nearest_list_or_else_the_own_key() {
    let project = Project::new();
    new_key(&project, "../home/.config/age/keys.txt");
    project.write("token", PLAIN).deploy(&["secret", "encrypt", "token"]).expect_ok().expect_text("only the key in");
    assert_eq!(decrypt(&project, &[]).expect_ok().stdout, PLAIN);

    project.write(".age-recipients", format!("\u{feff}# CI\r\n{} \r\n\r\n", new_key(&project, "ci.key")));
    project.write("deep/token", PLAIN).deploy(&["secret", "encrypt", "deep/token"]).expect_ok();
    project.deploy(&["secret", "decrypt", "deep/token.age", "-i", "ci.key"]).expect_ok();
    project.deploy(&["secret", "decrypt", "deep/token.age"]).expect_code(2);
}

#[test]
fn empty_or_encrypted_input_does_not_replace_a_secret() {
    let project = shared_secret();
    project.deploy(&["secret", "encrypt", "-o", "token.age"]).expect_code(2).expect_text("the input is empty");
    project
        .deploy(&["secret", "encrypt", "token.age", "-o", "token.age"])
        .expect_code(2)
        .expect_text("encrypted already");
    assert_eq!(decrypt(&project, &[]).stdout, PLAIN);
}

#[test]
fn a_file_survives_a_windows_checkout_but_not_damage() {
    let project = shared_secret();
    let armor = project.read("token.age");
    project.write("token.age", format!("\u{feff}{}\r\n", armor.replace('\n', "\r\n")));
    assert_eq!(decrypt(&project, &[]).expect_ok().stdout, PLAIN);

    let mut lines: Vec<_> = armor.lines().collect();
    lines.remove(lines.len() - 2);
    for (text, message) in [(lines.join("\n"), "damaged"), (PLAIN.to_owned(), "not an age file")] {
        decrypt(project.write("token.age", text), &[]).expect_code(2).expect_text(message).expect_no_text("horse");
    }
}

#[test]
fn an_edit_keeps_the_recipients_and_leaves_no_plaintext() {
    let project = shared_secret();
    let editor = r#"ls -ld "${1%/*}" "$1" > modes; cp "$1" "$1~"; echo battery >> "$1""#;
    start_edit(&project, editor, &[]).wait().expect_ok().expect_text("2 recipients");
    assert_eq!(decrypt(&project, &["-i", "other.key"]).stdout, "correct horse\nbattery\n");
    assert_eq!(project.sh("cut -c1-10 modes"), "drwx------\n-rw-------");
    assert_no_plaintext_left(&project);
}

#[test]
fn an_edit_that_changes_nothing_or_fails_leaves_the_file_alone() {
    let project = shared_secret();
    let before = project.read("token.age");
    start_edit(&project, "true", &[]).wait().expect_ok().expect_text("unchanged");
    start_edit(&project, r#"echo half > "$1"; exit 1"#, &[]).wait().expect_code(2).expect_text("nothing was changed");
    assert_eq!(project.read("token.age"), before);
    assert_no_plaintext_left(&project);
}

#[test]
fn an_edit_that_is_ended_by_a_signal_leaves_no_plaintext() {
    let project = shared_secret();
    for signal in [Signal::TERM, Signal::HUP] {
        project.sh("rm -f started");
        let mut running = start_edit(&project, "touch started; exec sleep 600", &[]);
        running.wait_until("the editor has started", |_| project.exists("started"));
        kill_process(Pid::from_child(running.child()), signal).unwrap();
        running.wait().expect_code(2).expect_text("interrupted");
        assert_no_plaintext_left(&project);
    }
}

#[test]
fn an_edit_can_create_a_file_and_replace_its_recipients() {
    let project = shared_secret();
    project.sh("rm token.age");
    start_edit(&project, r#"echo new > "$1""#, &[]).wait().expect_ok();
    start_edit(&project, "true", &["-r", &new_key(&project, "next.key")]).wait().expect_ok();
    assert_eq!(decrypt(&project, &["-i", "next.key"]).stdout, "new\n");
    decrypt(&project, &[]).expect_code(2);
}

#[test]
fn an_edit_does_not_overwrite_a_change_made_meanwhile() {
    let project = shared_secret();
    start_edit(&project, r#"echo theirs > token.age; echo mine > "$1""#, &[]).wait().expect_code(2);
    assert_eq!(project.read("token.age"), "theirs\n");
    assert_eq!(project.deploy(&["secret", "decrypt", "token.age.edited"]).stdout, "mine\n");
}

#[test]
fn lua_gets_opaque_values_from_files_variables_and_commands() {
    let project = shared_secret().env("TOKEN", "correct horse");
    project.write(
        "inventory.lua",
        r#"local trimmed = secret.file("token.age", { trim = true })
           assert(secret.file "token.age" == trimmed .. "\n")
           assert(secret.env "TOKEN" == trimmed)
           for _ = 1, 2 do assert(secret.command { "sh", "-c", "echo ran >> calls; echo $TOKEN" } == trimmed) end
           return { { "h", token = trimmed } }"#,
    );
    project.deploy(&["hosts", "inventory.lua"]).expect_ok().expect_text("token = (secret)").expect_no_text("horse");
    assert_eq!(project.read("calls"), "ran\n");

    project.write("inventory.lua", "return { { 'h', token = secret.file 'tokne.age' } }");
    project
        .deploy(&["hosts", "inventory.lua"])
        .expect_code(2)
        .expect_text("inventory.lua:1")
        .expect_text("`token.age`");
}

#[test]
fn a_secret_command_that_fails_does_not_show_what_it_fetched() {
    let project = Project::local().env("STORED", "the-fetched-value");
    let run = project.plan(r#"secret.command "echo $STORED; echo cannot log $STORED >&2; exit 1""#);
    run.expect_code(2).expect_text("cannot log (secret)").expect_no_text("the-fetched-value");
}

#[test]
fn a_copy_of_a_secret_file_shows_no_hash_and_its_neighbour_keeps_its_diff() {
    let project = Project::local().env("TOKEN", "tq7-token");
    project.write("out/copy", "old").sh("chmod 644 out/copy");
    let script = "files.put { dest = 'out/token', content = secret.env 'TOKEN', mode = '644' }
        files.copy { src = 'out/token', dest = 'out/copy', overwrite = true }
        files.put { dest = 'out/plain', content = 'public', mode = '644' }";
    for run in [project.plan(script), project.run(script)] {
        run.expect_ok().expect_no_text("sha256 ").expect_text("+public");
    }
}

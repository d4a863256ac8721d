//! Secret files against the real `age`.

use std::io::Write;
use std::process::Stdio;

use crate::support::lab::Lab;
use crate::support::{Project, eventually, quote};

crate::host_tests![
    age_and_deploy_read_each_others_files,
    an_edit_never_drops_a_recipient_of_a_file_from_age,
    a_passphrase_is_asked_once_and_only_for_the_key_that_fits,
];

/// Has the keys `age`, `ed25519` and `rsa`, each with its `.pub`.
fn project_with_keys(lab: &Lab) -> Project {
    let project = Project::new().env("AGE", lab.tool("age")).env("DEPLOY", Project::BINARY);
    project.sh(&format!("{0} -o age; {0} -y age > age.pub", quote(lab.tool("age-keygen"))));
    project.sh("ssh-keygen -q -N '' -t ed25519 -f ed25519; ssh-keygen -q -N '' -t rsa -b 2048 -f rsa");
    project
}

fn age_and_deploy_read_each_others_files(lab: &Lab) {
    project_with_keys(lab).sh(r#"
        head -c 70000 /dev/urandom > plain
        cat age.pub ed25519.pub rsa.pub > team
        "$DEPLOY" secret encrypt plain -R team -o ours
        "$AGE" -R team -o binary plain
        "$AGE" -R team -a -o armored plain
        for key in age ed25519 rsa; do
            "$AGE" -d -i $key ours | cmp - plain
            "$DEPLOY" secret decrypt -i $key binary | cmp - plain
            "$DEPLOY" secret decrypt -i $key - < armored | cmp - plain
        done
    "#);
}

fn an_edit_never_drops_a_recipient_of_a_file_from_age(lab: &Lab) {
    let project = project_with_keys(lab).env("EDITOR", "sed -i s/old/new/");
    project.sh(r#"echo old | "$AGE" -R age.pub -o alone; echo old | "$AGE" -R age.pub -R ed25519.pub -o shared"#);
    project.deploy(&["secret", "edit", "alone", "-i", "age"]).expect_ok();
    assert_eq!(project.sh(r#""$AGE" -d -i age alone"#), "new");

    project.deploy(&["secret", "edit", "shared", "-i", "age"]).expect_code(2).expect_text("it has 2 recipients");
    project.deploy(&["secret", "edit", "shared", "-i", "age", "-R", "age.pub", "-R", "ed25519.pub"]).expect_ok();
    assert_eq!(project.sh(r#""$AGE" -d -i ed25519 shared"#), "new");
}

fn a_passphrase_is_asked_once_and_only_for_the_key_that_fits(lab: &Lab) {
    let project = project_with_keys(lab);
    project.sh(r#"
        for name in one two; do echo "value $name" | "$AGE" -R rsa.pub -o $name.age; done
        for key in ed25519 rsa; do ssh-keygen -q -p -a 1 -N 'open sesame' -f $key; done
        mkdir ~/.ssh; mv ed25519 ~/.ssh/id_ed25519; mv rsa ~/.ssh/id_rsa
    "#);
    project.write("inventory.lua", "return { { 'h', one = secret.file 'one.age', two = secret.file 'two.age' } }");
    project.deploy(&["hosts", "inventory.lua"]).expect_code(2).expect_text("id_rsa has a passphrase");

    let mut script = project.program("script");
    script.args(["-qefc", r#""$DEPLOY" hosts inventory.lua"#, "screen"]).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut terminal = script.spawn().unwrap();
    eventually("the prompt shows", || project.exists("screen") && project.read("screen").contains("id_rsa: "));
    terminal.stdin.as_mut().unwrap().write_all(b"open sesame\n").unwrap();
    eventually("deploy ends", || terminal.try_wait().unwrap().is_some());
    let screen = project.read("screen");
    assert!(terminal.wait().unwrap().success(), "{screen}");
    assert_eq!((screen.matches("Passphrase").count(), screen.matches("(secret)").count()), (1, 2), "{screen}");
}

//! Each way to write a file, and `deploy undo`, against each trait that a file or its folder can have.

use crate::support::lab::Lab;

crate::host_tests![
    with_gnus_tools,
    #[slow]
    with_uutils,
    #[slow]
    with_busybox,
    with_busybox_alone
];

const WAYS: &str = "put edit download copy sync unarchive move";

struct Trait {
    /// One that starts with `fresh` is of a file that is still to be made.
    name: &'static str,
    mode: &'static str,
    /// Shell text for its folder, in which `file` holds `old`.
    setup: &'static str,
    /// What `other` then holds, beside a `file` that is written.
    other: &'static str,
}

const fn plain(name: &'static str, setup: &'static str) -> Trait {
    Trait { name, mode: "755", setup, other: "" }
}

const TRAITS: &[Trait] = &[
    plain("acl", "setfacl -m u:ops:rx file"),
    plain("no-acl", "setfacl -dm u:ops:rwx ."),
    plain("attribute", r#"python3 -c 'import os; os.setxattr("file", "trusted.note", b"kept")'"#),
    plain("capability", "setcap cap_net_raw+p file"),
    Trait { mode: "6755", ..plain("setuid", "chown ops:pw file /opt/new/setuid/file") },
    Trait { other: "new", ..plain("hard-link", "ln file other; setcap cap_net_raw+p file") },
    Trait { other: "new", ..plain("bind-mount", "cp -p file other; mount --bind other file") },
    Trait { other: "old", ..plain("running", "ln file other; setsid sleep 900 <file >/dev/null 2>&1 &") },
    plain("fresh-in-setgid", "chgrp pw .; chmod g+s .; rm file; echo old >file"),
    plain("fresh-in-acl", "setfacl -dm u:ops:rwx .; rm file; echo old >file"),
];

/// Prints all that each file has.
const DESCRIBE: &str = r#"python3 - /srv/*/*/file <<'END'
import os, sys
for path in filter(os.path.exists, sys.argv[1:]):
    it = os.stat(path)
    attributes = {name: os.getxattr(path, name) for name in sorted(os.listxattr(path)) if "overlay" not in name}
    print(path, open(path).read().strip(), it.st_uid, it.st_gid, oct(it.st_mode), attributes)
END"#;

#[track_caller]
fn expect_same(what: &str, found: &str, wanted: &str) {
    let only_in = |one: &str, other: &str| {
        one.lines().filter(|line| !other.lines().any(|it| it == *line)).collect::<Vec<_>>().join("\n")
    };
    assert!(found == wanted, "{what}, there is\n{}\nin place of\n{}", only_in(found, wanted), only_in(wanted, found));
}

/// A file must be as one that the shell wrote in its place.
fn try_all(lab: &Lab, kind: &str, ways: &str, traits: &[Trait], then: &str) {
    let host = lab.host().kind(kind).boot();
    let (project, sh) = (lab.project(&[&host]), |text: &str| host.sh(text));
    let (mut sources, mut setup, mut removal, mut modes) = (String::new(), String::new(), String::new(), String::new());
    for Trait { name, mode, setup: text, .. } in traits {
        sources += &format!("mkdir -p new/{name}; echo new >new/{name}/file; chmod {mode} new/{name}/file\n");
        modes += &format!("[{name:?}] = {mode:?}, ");
        setup += &format!(
            "mkdir -p /srv/$way/{name}; cd /srv/$way/{name}; echo old >file; chmod 755 file\n{text}\n\
             chmod {mode} file /opt/new/{name}/file\n"
        );
        removal += &format!("rm {name}/file\n").repeat(name.starts_with("fresh").into());
    }
    project.sh(&format!("umask 022\n{sources}tar -C new -cf new.tar ."));
    sh(&format!("umask 022; cd /opt\n{sources}for way in {ways}; do\n{setup}done; cp -a /opt/new /opt/moved"));
    let written = sh(DESCRIBE).replace(" old ", " new ");
    sh(&format!("for way in {ways}; do cd /srv/$way\n{removal}done\n{then}"));
    let before = sh(DESCRIBE);

    project.write("wanted.lua", format!("return {{ ways = {ways:?}, modes = {{ {modes} }} }}"));
    let script = include_str!("ways.lua");
    project.run(script).expect_ok();
    // What is moved to a new path brings its own group and ACL.
    let compared =
        |text: &str| text.lines().filter(|line| !line.starts_with("/srv/move/fresh-in")).collect::<Vec<_>>().join("\n");
    expect_same("after the run", &compared(&sh(DESCRIBE)), &compared(&written));
    for Trait { name, other, .. } in traits.iter().filter(|it| !it.other.is_empty()) {
        assert_eq!(sh(&format!("cat /srv/*/{name}/other | sort -u")).trim(), *other, "{name}");
    }
    let again = project.run(script);
    assert!(again.expect_ok().statuses().iter().all(|status| *status == "skipped"), "{again}");

    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
    expect_same("after undo", &sh(DESCRIBE), &before);
    assert_eq!(sh("find /srv -name '.deploy-*'; cat /srv/*/*/other 2>/dev/null | grep -v old || :").trim(), "");
}

fn with_gnus_tools(lab: &Lab) {
    try_all(lab, "debian", WAYS, TRAITS, "");
}

fn with_uutils(lab: &Lab) {
    try_all(lab, "ubuntu-uutils", WAYS, TRAITS, "");
}

fn with_busybox(lab: &Lab) {
    try_all(lab, "alpine", WAYS, TRAITS, "");
}

/// There nothing can give attributes to a file that is moved, or a subfolder's ACL to one that is unpacked.
fn with_busybox_alone(lab: &Lab) {
    let then = "rm /usr/bin/[gs]etfacl /usr/bin/[gs]etfattr";
    try_all(lab, "alpine", "put download unarchive", &TRAITS[..TRAITS.len() - 1], then);
}

//! Trees of many files: how many processes they cost a host, and that each file is as if it had been written alone.

use crate::support::Project;
use crate::support::lab::{Host, Lab};

crate::host_tests![
    a_tree_takes_few_processes_with_gnus_tools,
    a_tree_takes_few_processes_with_busybox,
    a_tree_takes_few_processes_with_uutils,
    many_small_calls_take_few_processes,
    the_files_of_a_containers_image_are_replaced_together,
    new_files_inherit_from_each_folder_and_replaced_ones_keep_what_they_had,
    a_failure_in_a_tree_leaves_the_changes_before_it_and_none_after,
    #[slow]
    a_large_tree_takes_little_memory_for_each_file,
];

/// 160 files in 4 folders, and names that a shell or a program could misread.
const MAKE_SITE: &str = r#"umask 022; mkdir site; cd site
    for folder in a b 'a/c d' b/-e; do
      mkdir "./$folder"
      for n in $(seq 40); do echo "$folder $n" >"./$folder/$n"; done
    done
    for name in -n '*' "it's \"so\"" '$(x) %s' ' é ' .hidden; do printf '%s\0\377' "$name" >"a/$name"; done
    : >b/empty; chmod 755 a/1; chmod 600 a/2; chmod 750 b; ln -s 'a/c d' link"#;

/// Each path below the working folder with its type, mode and content.
const DESCRIBE: &str = "{ find . -mindepth 1 -exec stat -c '%n %f' {} +; find . -type f -exec cksum {} +; } | sort";

fn describe(project: &Project, folder: &std::path::Path) -> String {
    project.sh(&format!("export LC_ALL=C; cd {folder:?}; {DESCRIBE} | od -c | cksum"))
}

/// Runs the script, which must change something.
fn processes(host: &Host, project: &Project, script: &str) -> u32 {
    let next_id = || host.sh("sh -c 'echo $$'").trim().parse::<u32>().unwrap();
    let first = next_id();
    let run = project.run(script);
    let count = next_id() - first;
    assert!(run.expect_ok().statuses().iter().all(|status| *status == "executed-changed"), "{run}");
    count
}

fn undo(project: &Project) {
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok();
}

fn try_tree(lab: &Lab, kind: &str, replaces_together: bool) {
    let host = lab.host().kind(kind).boot();
    let project = lab.project(&[&host]);
    let (site, copy) = (project.path("site"), host.root().join("srv/www"));
    let expect_few = |script: &str| {
        let count = processes(&host, &project, script);
        assert!(count < 160, "{count} processes for {script}");
    };
    let sync = r#"files.sync { src = "site", dest = "/srv/www", delete = true }"#;
    project.sh(MAKE_SITE);
    host.sh("mkdir -p /srv");
    expect_few(sync);
    let first = describe(&project, &site);
    assert_eq!(describe(&project, &copy), first);

    expect_few(
        r#"files.directory { path = "/srv/www", recursive = true, user = "ops", group = "pw", mode = "u=rwX,go=" }"#,
    );
    assert_eq!(host.sh("find /srv/www ! -user ops -o ! -group pw -o ! -type l -perm -040").trim(), "");
    undo(&project);
    assert_eq!((describe(&project, &copy), host.sh("find /srv/www ! -user root").trim()), (first.clone(), ""));

    project.sh("cd site; rm b/-e/*; mkdir b/new; echo new | tee b/new/1 a/new");
    if replaces_together {
        project.sh("cd site; for name in b/[0-9]*; do echo more >>$name; done");
    }
    expect_few(sync);
    assert_eq!(describe(&project, &copy), describe(&project, &site));
    undo(&project);
    assert_eq!(describe(&project, &copy), first);

    project.sh(r#"cd site; for name in 'a/0\' "a/1$(printf '\nx')" "a/2$(printf '\377')" a/3x a/4x a/5x; do echo odd >"$name"; done"#);
    project.run(sync).expect_ok();
    assert_eq!(describe(&project, &copy), describe(&project, &site));
    project.run(sync).expect_statuses(&["skipped"]);
}

fn a_tree_takes_few_processes_with_gnus_tools(lab: &Lab) {
    try_tree(lab, "debian", true);
}

/// There a replaced file is written twice, to keep its ACL.
fn a_tree_takes_few_processes_with_busybox(lab: &Lab) {
    try_tree(lab, "busybox", false);
}

fn a_tree_takes_few_processes_with_uutils(lab: &Lab) {
    try_tree(lab, "ubuntu-uutils", false);
}

/// Where the overlay cannot note a file's origin, a second name for a file of the image has another inode.
fn the_files_of_a_containers_image_are_replaced_together(lab: &Lab) {
    let host = lab.debian();
    host.sh("mkdir -p /srv/image /srv/top /srv/www; cd /srv; mount -t ramfs a image; mount -t tmpfs b top
        mkdir top/upper top/work; for n in $(seq 30); do echo old >image/$n; done
        mount -t overlay -o lowerdir=image,upperdir=top/upper,workdir=top/work,xino=off overlay www");
    let script = r#"for n = 1, 30 do files.put { dest = "/srv/www/" .. n, content = "new\n" } end"#;
    let project = lab.project(&[&host]);
    let count = processes(&host, &project, script);
    assert!(count < 330, "{count} processes");
    assert_eq!(host.sh("cat /srv/www/* | uniq -c").trim(), "30 new");
    undo(&project);
    assert_eq!(host.sh("cat /srv/www/* | uniq -c").trim(), "30 old");
}

fn many_small_calls_take_few_processes(lab: &Lab) {
    let host = lab.debian();
    let script = r#"local noted = handler("noted", function() files.file { path = "/srv/noted" } end)
    for n = 1, 30 do
      files.directory { path = "/srv/" .. n, user = "ops", mode = "750", _notify = noted }
      files.put { dest = "/srv/" .. n .. "/conf", content = "n = " .. n, group = "ops", mode = "640", _notify = noted }
    end"#;
    let count = processes(&host, &lab.project(&[&host]), script);
    assert!(count < 200, "{count} processes");
    let found = host.sh("cd /srv; stat -c '%U:%G %a' 30 30/conf; cat 30/conf noted");
    assert_eq!(found.trim(), "ops:root 750\nroot:ops 640\nn = 30");
}

/// The shell writes the same files in a twin of the folder.
fn new_files_inherit_from_each_folder_and_replaced_ones_keep_what_they_had(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project_with(&[&host], r#"ssh_user = "ops""#);
    let write = "for folder in acl plain setgid; do
          mkdir -p $folder/below; chmod u=rwx,go=rx $folder/below
          for name in 1 2 old below/1; do echo new >$folder/$name; chmod 644 $folder/$name; done
        done";
    project.sh(&format!("mkdir site; cd site; {write}; chmod 755 *"));
    host.sh(r#"usermod -aG pw ops
        for top in /srv/ours /srv/twin; do
          mkdir -p $top/acl $top/plain $top/setgid; cd $top; echo old | tee acl/old plain/old setgid/old
          chown -R ops:ops .; setfacl -dm u:pw:rx acl; setfacl -m u:pw:r plain/old; chgrp pw setgid; chmod g+s setgid
        done"#);
    let describe = |top: &str| host.sh(&format!("cd {top}; find . | sort | xargs getfacl; grep -r '' . | sort"));
    let before = describe("/srv/ours");
    host.sh(&format!("cd /srv/twin; su ops -c '{write}'"));
    let count = processes(&host, &project, r#"files.sync { src = "site", dest = "/srv/ours" }"#);
    assert!(count < 200, "{count} processes");
    assert_eq!(describe("/srv/ours"), describe("/srv/twin"));
    undo(&project);
    assert_eq!(describe("/srv/ours"), before);
}

fn a_failure_in_a_tree_leaves_the_changes_before_it_and_none_after(lab: &Lab) {
    for host in [lab.debian(), lab.busybox()] {
        let project = lab.project(&[&host]);
        project.sh("mkdir -p site/a site/b site/c; echo new | tee site/a/1 site/a/2 site/b/1 site/c/1; chmod -R u=rwX,go=rX site");
        host.sh("mkdir -p /srv/a /srv/b /srv/c; mount --bind /srv/b /srv/b; mount -o remount,bind,ro /srv/b");
        project.run(r#"files.sync { src = "site", dest = "/srv" }"#).expect_code(1).expect_text("/srv/b/1");
        assert_eq!(host.sh("cd /srv; find . ! -type d -o -name '.?*' | sort").trim(), "./a/1\n./a/2");

        let run = project.run(r#"files.directory { path = "/srv", user = "ops", recursive = true }"#);
        run.expect_code(1).expect_text("could not change /srv/b");
        assert_eq!(host.sh("cd /srv; find . -user ops | sort").trim(), ".\n./a\n./a/1\n./a/2");
        undo(&project);
        assert_eq!(host.sh("find /srv -user ops").trim(), "");
    }
}

/// In bytes, by the kernel's last word before the process ends.
fn peak_memory(project: &Project, script: &str, status: &str) -> usize {
    let mut running = project.start_run(script, &[]);
    let (file, mut peak) = (format!("/proc/{}/status", running.child().id()), 0);
    running.wait_until("it ends", |_| {
        let text = std::fs::read_to_string(&file).unwrap_or_default();
        let kilobytes = text.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        kilobytes.map(|number| peak = number.parse::<usize>().unwrap() << 10).is_none()
    });
    running.wait().expect_ok().expect_statuses(&[status]);
    peak
}

fn a_large_tree_takes_little_memory_for_each_file(lab: &Lab) {
    const FILES: usize = 6000;
    let host = lab.host().boot();
    let project = lab.project(&[&host]);
    for n in 0..FILES {
        project.write(format!("site/{}/{}/{n}.js", n / 100, n / 20), format!("exports.n = {n};\n").repeat(40));
    }
    project.sh("tar czf site.tgz site");
    let for_one = peak_memory(&project, r#"files.sync { src = "site/0/0", dest = "/srv/few" }"#, "executed-changed");
    let sync = r#"files.sync { src = "site", dest = "/srv/a" }"#;
    let unarchive = r#"files.unarchive { src = "site.tgz", dest = "/srv/b" }"#;
    for (script, status) in [sync, unarchive].into_iter().flat_map(|it| [(it, "executed-changed"), (it, "skipped")]) {
        let for_each = peak_memory(&project, script, status).saturating_sub(for_one) / FILES;
        println!("{for_each} bytes a file, {status}: {script}");
        assert!(for_each < if status == "skipped" { 4000 } else { 6000 });
    }
    host.sh("diff -r /srv/a /srv/b/site");
}

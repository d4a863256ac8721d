//! A file's secrets stay out of its mode's reach, and out of diffs, recordings and saved plans.

use crate::support::{Project, Run};

const TOKEN: &str = "Zq9xKv7Tm";
const KEY: &str = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEIZq9xKv7Tm\n-----END PRIVATE KEY-----\n";
const OWNERS: &str = "local uid, gid = math.tointeger(os.getenv 'UID'), math.tointeger(os.getenv 'GID')\n";
const SECRET_PUT: &str =
    r#"files.put { dest = "out/conf", mode = "644", content = "a=1\nb=" .. secret.env "TOKEN" .. " c=1" }"#;

fn project() -> Project {
    let project = Project::local().env("TOKEN", TOKEN);
    let ids = ["id -u", "id -g"].map(|command| project.sh(command));
    project.write("key", KEY).write("tree/key", KEY).write("tree/page", "page").write("conf.j2", "{{ token | upper }}");
    project.write("out/key", KEY).sh("chmod 644 key tree/* out/key");
    project.env("UID", &ids[0]).env("GID", &ids[1])
}

/// Plans and runs `script` with every kind of output, and checks that none has the token.
#[track_caller]
fn without_leak(project: &Project, script: &str) -> Run {
    let plan = project.plan_with(script, &["--record", "facts.json", "--save", "saved.plan", "--markdown", "plan.md"]);
    plan.expect_ok().expect_no_text(&TOKEN[1..]);
    for file in ["facts.json", "saved.plan", "plan.md"] {
        assert!(!project.read(file).contains(&TOKEN[1..]), "{file} holds the token:\n{}", project.read(file));
    }
    project.run_with(script, &["--plan", "saved.plan"]).expect_ok().expect_no_text(&TOKEN[1..]);
    project.deploy(&["undo", "inventory.lua", "--dry-run"]).expect_no_text(&TOKEN[1..]);
    plan
}

#[test]
fn a_new_secret_file_gets_its_mode_from_its_owner_or_is_refused() {
    let own = r#"return operation { args = { token = { "secret" }, user = { "integer" }, group = { "integer" } },
        observe = function() return { at = fs.lookup "out/new" } end,
        plan = function(args, seen)
          local content = secret.reveal(args.token):upper()
          local write = fs.write { path = "out/new", content = content, uid = args.user, gid = args.group }
          return not seen.at.type and change.create { run = write } or nil
        end }"#;
    let calls = [
        ("files.put { dest = 'out/new', content = token,", "out/new"),
        ("files.put { dest = 'out/new', content = secret.reveal(token),", "out/new"),
        ("files.put { dest = 'out/new', src = 'key',", "out/new"),
        ("files.template { dest = 'out/new', src = 'conf.j2', data = { token = token },", "out/new"),
        ("files.line { path = 'out/new', line = token,", "out/new"),
        ("files.block { path = 'out/new', content = token,", "out/new"),
        ("files.ini { path = 'out/new', key = 'a', value = token,", "out/new"),
        ("files.json { path = 'out/new', key = 'a', value = token,", "out/new"),
        ("files.copy { src = 'out/key', to = 'out/new',", "out/new"),
        ("files.sync { src = 'tree', dest = 'out/new',", "out/new/key"),
        ("acme.login { token = token,", "out/new"),
    ];
    let project = project();
    project.write("operations/acme/login.lua", own);
    for (call, file) in calls {
        let script = |more: &str| format!("{OWNERS}local token = secret.env 'TOKEN'; {call} {more} }}");
        let below_a_command = format!("server.shell {{ commands = 'touch out/ran' }} {}", script(""));
        project.run(&below_a_command).expect_code(2).expect_text("deploy.lua:").expect_text("say who may read it");
        assert_eq!(project.sh("ls out"), "key");
        for (owner, mode) in [("user = uid", "600"), ("user = uid, group = gid", "640")] {
            project.run(&script(owner)).expect_statuses(&["executed-changed"]);
            project.run(&script(owner)).expect_statuses(&["skipped"]);
            assert_eq!(project.sh(&format!("stat -c %a {file} && rm -r out/new")), mode, "{call}");
        }
    }
}

#[test]
fn a_mode_that_was_chosen_stays_and_one_that_leaves_others_out_does_not_let_them_in() {
    let project = project();
    project.write("out/old", "").sh("chmod 644 out/old; chmod 400 tree/key");
    let script = "local token = secret.env 'TOKEN'
        files.line { path = 'out/old', line = token }
        files.put { dest = 'out/open', content = token, mode = '644' }
        files.put { dest = 'out/program', content = token, mode = 'u+x' }
        files.sync { src = 'tree', dest = 'out/tree' }";
    project.run(script).expect_ok();
    assert_eq!(project.sh("cd out; stat -c %a old open program tree/key tree/page"), "644\n644\n700\n400\n644");
    project.run(script).expect_statuses(&["skipped"; 4]);

    let in_two_steps = "files.file { path = 'out/new' }\nfiles.line { path = 'out/new', line = secret.env 'TOKEN' }";
    project.run(in_two_steps).expect_code(2).expect_text("deploy.lua:2").expect_text("give it a `mode`");
}

#[test]
fn a_fetched_copy_is_private_if_anything_kept_the_original_so() {
    let project = project();
    project
        .write("out/closed/env", "x")
        .write("out/plain", "x")
        .sh("chmod 644 out/*/env out/plain; chmod 700 out/closed");
    project.run(SECRET_PUT).expect_ok();
    let script = "for _, name in ipairs { 'conf', 'closed/env', 'key', 'plain' } do
          files.get { src = 'out/' .. name, dest = 'got/' }
        end";
    project.run(script).expect_ok();
    assert_eq!(project.sh("cd got; stat -c %a conf env key"), "600\n600\n600");
    assert_eq!(project.sh("stat -c %a got/plain"), project.sh("touch usual; stat -c %a usual"));
}

#[test]
fn a_secret_that_the_script_no_longer_knows_is_not_shown_as_it_leaves_or_stays() {
    let cases = [
        ("", "files.put { dest = 'out/conf', content = 'a=1\\nb=file\\n' }", "+b=file"),
        ("echo by hand >>out/conf", "files.put { dest = 'out/conf', content = 'b=file' }", "+b=file"),
        ("cp -p out/conf out/copy", "files.put { dest = 'out/copy', content = 'b=file' }", "+b=file"),
        ("rm ../state/secret-files", "files.put { dest = 'out/conf', content = 'b=file' }", "+b=file"),
        ("", "files.line { path = 'out/conf', match = '^b=', present = false }", "-(hidden)"),
        ("", "files.line { path = 'out/conf', line = 'd=1' }", "+d=1"),
        ("", "files.replace { path = 'out/conf', text = 'c=1', replace = 'c=2' }", "+(hidden) c=2"),
        ("", "files.replace { path = 'out/conf', text = '=Z', replace = '=Y' }", "+(hidden)"),
        (
            "",
            "files.put { dest = 'out/conf', content = host:get(facts.files.content 'out/conf') .. ' d' }",
            "(hidden) d",
        ),
        ("", "files.move { src = 'out/conf', to = 'out/moved' } files.line { path = 'out/moved', line = 'd' }", "+d"),
        ("", "files.file { path = 'out/conf', present = false }", "delete"),
    ];
    for (setup, script, shown) in cases {
        let project = project();
        project.run(SECRET_PUT).expect_ok();
        project.sh(&format!("{setup}\n[ ! -f ../state/secret-files ] || rm -r ../state/undo"));
        without_leak(&project, script).expect_text(shown);
    }
}

#[test]
fn a_file_stays_secret_through_edits_and_an_undo_but_not_once_it_is_replaced() {
    let project = project();
    project.run(SECRET_PUT).expect_ok();
    project.sh("rm ../state/secret-files");
    for number in 0..6 {
        without_leak(&project, &format!("files.line {{ path = 'out/conf', line = 'n={number}', match = '^n=' }}"));
    }
    let put = |text: &str| format!("files.put {{ dest = 'out/conf', content = '{text}' }}");
    without_leak(&project, &put("first"));
    project.deploy(&["undo", "inventory.lua", "--yes"]).expect_ok().expect_no_text(TOKEN);
    project.plan("files.put { dest = 'out/conf', content = 'first', _diff = true }").expect_text(TOKEN);
    without_leak(&project, &put("first"));
    project.run(&put("second")).expect_text("-first").expect_text("+second");
}

#[test]
fn lines_in_a_private_folder_and_passwords_are_hidden_and_the_scripts_own_are_not() {
    let project = project();
    project.write("out/closed/deep/env", format!("a={TOKEN}\nlevel=1\n"));
    project.write("out/closed/app.json", format!("{{\n  \"a\": \"{TOKEN}\"\n}}\n"));
    project.write("out/by-hand", format!("db_password = {TOKEN}\n"));
    project.sh("chmod -R a+rX out; chmod 700 out/closed; ln -s closed/deep out/link");
    let script = "files.line { path = 'out/link/env', line = 'level=2', match = '^level=' }
        files.json { path = 'out/closed/app.json', key = 'port', value = 8080 }
        files.put { dest = 'out/closed/new', content = 'all mine' }
        files.put { dest = 'out/by-hand', content = 'db_password_file = /run/db' }";
    let plan = without_leak(&project, script);
    plan.expect_text("+level=2")
        .expect_text("\"port\": 8080")
        .expect_text("+all mine")
        .expect_text("+db_password_file");
    project.plan("files.line { path = 'out/link/env', line = 'b', _diff = true }").expect_text(TOKEN);

    project.plan_with(script, &["--record", "facts.json"]).expect_ok();
    let replayed = project.plan_with(script, &["--replay", "facts.json"]);
    replayed.expect_statuses(&["may-change", "may-change", "no-change", "no-change"]);
}

#[test]
fn a_saved_plan_is_held_to_the_lines_that_its_diff_hides() {
    let project = project();
    project.write("out/closed/env", "a=1\n").sh("chmod 644 out/closed/env; chmod 700 out/closed");
    let script = "files.put { dest = 'out/closed/env', content = 'a=2' }";
    project.plan_with(script, &["--save", "saved.plan"]).expect_ok();
    project.write("out/closed/env", "a=3\n").run_with(script, &["--plan", "saved.plan"]).expect_code(2);
}

#[test]
fn a_private_key_is_not_shown_as_it_comes_or_goes() {
    let project = project();
    project.write("bundle", format!("port 1194\n{KEY}"));
    let script = "files.put { src = 'bundle', dest = 'out/bundle', mode = '644' }
        files.put { content = 'gone', dest = 'out/key' }";
    without_leak(&project, script).expect_text("+port 1194").expect_text("+(private key)").expect_text("+gone");
    without_leak(&project, script).expect_statuses(&["no-change"; 2]);
    project.plan("files.put { src = 'key', dest = 'out/key', _diff = true }").expect_text(TOKEN);
}

#[test]
fn a_recording_has_no_checksum_of_a_private_file_and_no_private_fact() {
    let project = project();
    let sum = project.write("out/closed/env", "a").sh("chmod 700 out/closed; sha1sum out/closed/env | cut -c1-40");
    let script = r#"local path = host.data.out .. "/closed/env"
        host:get(facts.files.stat(path), facts.files.checksum(path, "sha1"))
        host:get(facts.acme.login())"#;
    let own = r#"return fact { private = true, command = function() return sh "tail -n 2 out/key" end,
        parse = function(out) return out.stdout end }"#;
    project.write("facts/acme/login.lua", own);
    project.plan_with(script, &["--record", "facts.json"]).expect_ok();
    assert!(!project.read("facts.json").contains(&sum) && !project.read("facts.json").contains(TOKEN));
}

#[test]
fn an_open_file_is_closed_as_a_secret_first_enters_it_if_the_script_names_its_owner() {
    let project = project();
    project.write("out/packaged", "a=1\n").sh("chmod 644 out/packaged");
    project.run(SECRET_PUT).expect_ok();
    let script = format!(
        "{OWNERS}for _, path in ipairs {{ 'out/packaged', 'out/conf' }} do
           files.ini {{ path = path, key = 'token', value = secret.env 'TOKEN', group = gid }}
         end"
    );
    project.run(&script).expect_ok().expect_text("mode 644 -> 640");
    assert_eq!(project.sh("stat -c %a out/packaged out/conf"), "640\n644");
    project.run(&script).expect_statuses(&["skipped"; 2]);
}

#[test]
fn a_validator_does_not_show_a_key_or_a_secret_that_an_earlier_script_wrote() {
    let project = project();
    project.run(SECRET_PUT).expect_ok();
    for path in ["out/conf", "out/key"] {
        let run = project.run(&format!("files.line {{ path = '{path}', line = 'd', validate = 'cat %s >&2; false' }}"));
        run.expect_code(1).expect_text("(secret)").expect_no_text(TOKEN);
    }
}

#[test]
fn a_file_that_shares_a_name_or_a_number_with_a_secret_keeps_its_mode() {
    let document = format!(r#"{{"region": "eu-central-1", "timeout": 3600, "password": "{TOKEN}", "pin": 4821}}"#);
    let project = project().env("DB", &document).env("HOST", "localhost").env("PEER", "10.0.0.12");
    project.write("out/old", "").sh("chmod 644 out/old");
    let start = format!("{OWNERS}local db = json.decode(secret.env 'DB'), secret.env 'HOST', secret.env 'PEER'\n");
    let script = "local content = '10.0.0.12 localhost eu-central-1 3600'
        files.put { dest = 'out/old', user = uid, content = content }
        files.put { dest = 'out/new', content = content }
        files.put { dest = 'out/password', user = uid, content = secret.reveal(db.password) }
        files.put { dest = 'out/pin', user = uid, content = 'pin ' .. db.pin }";
    project.run(&(start + script)).expect_ok();
    assert_eq!(project.sh("cd out; stat -c %a old password pin"), "644\n600\n600");
}

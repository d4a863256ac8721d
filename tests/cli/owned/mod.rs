//! `owned` blocks, on `@local`.

mod kept;
mod parts;
mod records;

use crate::fleet::fleet;
use crate::support::{Project, Run};

/// `at` makes a path in `out/`, and `put` a file there.
fn script(body: &str) -> String {
    let helpers = "local function at(name) return host.data.out .. '/' .. name end \
                   local function put(name, more) return files.put(merge({ content = name, dest = at(name) }, more or {})) end";
    format!("{helpers}\n{body}")
}

fn block(body: &str) -> String {
    script(&format!("owned('sites', function()\n{body}\nend)"))
}

fn listing(project: &Project) -> String {
    project.sh("cd out; find . -mindepth 1 -printf '%P\n' | sort | xargs").trim().to_owned()
}

fn names(run: &Run) -> Vec<String> {
    let operations = run.host(0)["operations"].as_array().unwrap().iter();
    operations.map(|it| it["name"].as_str().unwrap().rsplit("/out/").next().unwrap().to_owned()).collect()
}

/// Runs it, and sees that a further run has nothing to do.
#[track_caller]
fn converge(project: &Project, script: &str) -> Run {
    let run = project.run(script);
    run.expect_ok().expect_no_text("planned as").expect_no_text("did not reach");
    let again = project.plan(script);
    assert!(again.expect_ok().statuses().iter().all(|status| *status == "no-change"), "{again}");
    again.expect_no_text("a run will").expect_no_text("no longer");
    run
}

#[test]
fn what_is_no_longer_declared_is_planned_and_removed_latest_first_with_its_handler() {
    let project = Project::local();
    let with = |body: &str| {
        let handler = "local reload = handler('reload', function() server.shell { commands = 'echo x >>' .. at '../reloads' } end)";
        script(&format!("{handler}\nowned('sites', function() {body} end)"))
    };
    converge(
        &project,
        &with("put 'a' put('deep/er/b', { _notify = reload }) files.link { path = at 'c', target = 'a' }"),
    );
    let plan = project.plan(&with("put 'a'"));
    plan.expect_statuses(&["no-change", "will-change", "will-change", "will-change", "will-change", "will-change"]);
    assert_eq!(names(&plan)[1..5], ["c", "deep/er/b", "deep/er", "deep"]);
    assert_eq!(plan.operation(2)["changes"][0]["action"], "delete");
    assert_eq!(listing(&project), "a c deep deep/er deep/er/b");
    converge(&project, &with("put 'a'"));
    assert_eq!((&*listing(&project), &*project.read("reloads")), ("a", "x\nx\n"));
    converge(&project, &script("put 'other'"));
    assert_eq!(listing(&project), "a other");
    converge(&project, &with(""));
    assert_eq!(listing(&project), "other");
    assert_eq!(
        project.sh(&format!("cd {}; ls owed owned | xargs", project.state_dir().display())).trim(),
        "owed: owned:"
    );
}

#[test]
fn an_app_whose_last_file_goes_is_reloaded() {
    let project = Project::local();
    let apps = |with_files: &str| {
        block(&format!(
            "for _, app in ipairs {{ 'a', 'b' }} do
               local reload = handler('reload', function() server.shell {{ commands = 'touch ' .. at(app .. '.reloaded') }} end)
               if ('{with_files}'):find(app) then put(app, {{ _notify = reload }}) end
             end"
        ))
    };
    project.run(&apps("a b")).expect_ok();
    project.sh("rm out/*.reloaded");
    converge(&project, &apps("a"));
    assert!(project.exists("out/b.reloaded") && !project.exists("out/b"));
}

#[test]
fn what_was_there_is_let_go_unless_it_is_adopted() {
    let project = Project::local();
    project.sh("cd out; mkdir dir; printf a >a; echo old >dir/b");
    converge(&project, &block("put 'a' put 'dir/b'"));
    converge(&project, &block(""));
    assert_eq!(listing(&project), "a dir dir/b");
    let adopting = script("owned('sites', { adopt = true }, function() put 'a' put 'dir/b' end)");
    project.plan(&adopting).expect_text("a run will record what the `owned` blocks now own");
    converge(&project, &adopting).expect_statuses(&["skipped", "skipped"]);
    converge(&project, &block(""));
    assert_eq!(listing(&project), "dir");
}

#[test]
fn data_is_reported_once_and_stays() {
    let project = Project::local();
    let made = "put 'edited' files.file { path = at 'log' } put 'dir/own' files.link { path = at 'link', target = 'a' } \
                put('once', { _create_only = 'content' }) \
                files.link { path = at 'current', target = 'a', _create_only = 'target' }";
    converge(&project, &block(made));
    project.sh("cd out; echo x | tee -a edited log once dir/upload");
    converge(&project, &block(&made.replace("put 'edited'", "put('edited', { _if = function() end })")));
    project.sh("ln -sfn b out/link");
    let run = converge(&project, &block(""));
    run.expect_text("/edited is no longer declared, but it stays")
        .expect_text("it holds files that the block did not make");
    assert_eq!(listing(&project), "dir dir/upload edited link log once");
}

#[test]
fn a_file_whose_update_failed_is_still_removed() {
    let project = Project::local();
    converge(&project, &block("put 'a'"));
    project.run(&block("put('a', { content = 'new', validate = 'false %s' })")).expect_code(1);
    project.run(&block("put 'a' put('b', { validate = 'false %s' })")).expect_code(1);
    project.run(&block("put('a', { content = 'new', validate = 'false %s' })")).expect_code(1);
    project.write("out/b", "b");
    converge(&project, &block(""));
    assert_eq!(listing(&project), "b");
}

#[test]
fn copies_are_owned_file_by_file() {
    let project = Project::local();
    project.sh("mkdir -p site/css; touch site/index site/css/old site/css/new; ln -s index site/link");
    let copies =
        block("files.sync { src = 'site', dest = at 'www' } files.copy { src = at 'www/index', to = at 'copy' }");
    converge(&project, &copies);
    project.sh("rm site/css/old");
    converge(&project, &copies);
    assert_eq!(listing(&project), "copy www www/css www/css/new www/index www/link");
    converge(&project, &block(""));
    assert_eq!(listing(&project), "");
}

#[test]
fn a_users_operation_can_own_things() {
    let project = Project::local();
    let look = "observe = function(args) return { is_there = facts.server.succeeds('test -e ' .. args.flag) } end";
    let operation = format!(
        "return operation {{ subject = 'flag', args = {{ flag = {{ 'string' }} }}, {look},
          owns = function(args, seen) return {{ kind = 'acme.flag', id = args.flag, exists = seen.is_there, args = args }} end,
          plan = function(args, seen) return not seen.is_there and change.create {{ run = {{ 'touch', args.flag }} }} end }}"
    );
    project.write("operations/acme/flag.lua", &operation);
    project.run(&block("acme.flag { flag = at 'a' }")).expect_code(2).expect_text("no owned/acme/flag.lua");
    let removal = format!(
        "return operation {{ args = {{ flag = {{ 'string' }} }}, {look},
          plan = function(args, seen) return seen.is_there and change.delete {{ run = {{ 'rm', args.flag }} }} end }}"
    );
    project.write("owned/acme/flag.lua", &removal);
    converge(&project, &block("acme.flag { flag = at 'a' } acme.flag { flag = at 'b' }"));
    converge(&project, &block("acme.flag { flag = at 'b' }"));
    assert_eq!(listing(&project), "b");
}

#[test]
fn a_block_says_what_it_cannot_own() {
    let project = Project::local();
    project.sh("touch file; tar cf a.tar file");
    let unpack = block("files.unarchive { src = controller.folder .. '/a.tar', dest = at 'tree' }");
    project.plan(&unpack).expect_ok().expect_text("cannot own what files.unarchive makes");
}

#[test]
fn removals_keep_to_the_limit_and_to_their_stages_batches() {
    let project = fleet();
    let with = |body: &str| {
        format!("stage('roll', {{ hosts = 'web', serial = 1 }}, function() owned('sites', function() {body} end) end)")
    };
    // All at once, so the hosts meet at their missing folder.
    let all = "owned('sites', function() files.put { content = '', dest = 'out/all/' .. host.name } end)";
    project.run_with(all, &["--limit", "web"]).expect_ok();
    let failing = with("server.shell { commands = 'test web3 != ' .. host.name }");
    project.run_with(&failing, &["--limit", "web,!web1"]).expect_code(1);
    assert_eq!(listing(&project), "all all/web1 all/web3 all/web4 all/web5");
}

#[test]
fn misuse_is_refused() {
    let project = Project::local();
    for (body, error) in [
        ("owned(function() end)", "write owned(\"shop sites\""),
        ("owned('a', function() end) owned('a', function() end)", "already declared at deploy.lua:2"),
        ("owned('a', { adpot = true }, function() end)", "adopt"),
        ("owned('a', function() stage('s', { serial = 1 }, function() end) end)", "put owned inside the stage"),
        ("owned('a', { _on = 'other' }, function() end)", "`_on`"),
        ("put('a', { _notify = handler('h', function() owned('a', function() end) end) })", "inside a handler"),
    ] {
        project.run(&script(body)).expect_code(2).expect_text(error);
    }
    assert_eq!(listing(&project), "");
}

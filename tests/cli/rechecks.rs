//! A user's own operation that asks to be checked again.

use crate::support::Project;

/// Each reading of the fact adds a line to `reads`.
const FACT: &str = r#"return fact {
  args = { { "path", name = "path", required = true } },
  batch = true,
  command = function(calls)
    local command = sh [[echo >>"${1%/*}/reads"; for path; do cat "$path" 2>/dev/null || echo gone; done]]
    for index, call in ipairs(calls) do command[index] = call[1] end
    return command
  end,
  parse = function(out) return regex.split("\n", out.stdout) end,
}"#;

const OPERATION: &str = r#"return operation {
  args = { path = { "path", required = true } },
  observe = function(args) return { file = fs.lookup(args.path) } end,
  plan = function(args, seen)
    return not seen.file.type and change.create {
      run = sh([[echo up >"$1"]], args.path),
      stale = {},
      recheck = {
        fact = facts.acme.state(args.path),
        check = function(now, first, later)
          if now ~= first then
            return { error = ("it went from %s to %s by %s"):format(first, now, later[#later].commands[1]), output = "a log" }
          end
        end,
      },
    }
  end,
}"#;

fn project(operation: &str) -> Project {
    let project = Project::local();
    project.write("facts/acme/state.lua", FACT);
    project.write("operations/acme/up.lua", operation);
    project
}

const UP: &str = r#"for _, name in ipairs { "/a", "/b", "/c" } do acme.up { path = host.data.out .. name } end
"#;

#[test]
fn all_changes_are_read_again_at_once_and_a_converged_run_reads_nothing() {
    let project = project(OPERATION);
    project.run(UP).expect_ok();
    assert_eq!(project.read("out/reads").len(), 4);
    project.run(UP).expect_statuses(&["skipped"; 3]);
    assert_eq!(project.read("out/reads").len(), 4);
}

#[test]
fn each_change_that_has_not_lasted_is_a_failure_of_its_line() {
    let run = project(OPERATION).run(&format!(r#"{UP}server.shell {{ commands = "rm a c", _chdir = host.data.out }}"#));
    run.expect_code(1).expect_text("it went from up to gone by rm a c").expect_text("stdout | a log");
    assert_eq!(run.statuses()[4..], ["failed"; 2], "{run}");
    assert_eq!(run.operation(5)["source"], "deploy.lua:1");
}

#[test]
fn ignore_errors_takes_the_failure() {
    let script = r#"acme.up { path = host.data.out .. "/a", _ignore_errors = true }
        server.shell { commands = "rm a", _chdir = host.data.out }"#;
    let run = project(OPERATION).run(script);
    run.expect_ok().expect_text("error (ignored): it went from up to gone");
}

#[test]
fn a_mistake_in_a_recheck_is_refused_before_any_change() {
    let project = project(&OPERATION.replace("fact = facts", "facts = facts"));
    project.run(UP).expect_code(2).expect_text("`recheck` has no field `facts`");
    assert!(!project.exists("out/a"));
}

#[test]
fn a_service_that_dies_while_its_block_stops_does_not_skip_the_always() {
    let operation = OPERATION
        .replace("observe =", "independent = true, observe =")
        .replace("check = function", "settle = { seconds = 0.1, name = args.path }, check = function")
        .replace("later[#later].commands[1]", "'itself'");
    // The next line fails, or the script raises an error that the plan does not meet.
    for (verdict, code) in [("false", 0), ("true", 1)] {
        let script = format!(
            r#"local out = host.data.out
            server.shell {{ commands = "touch begun", _chdir = out }}
            try(function()
              try(function()
                local is_running = host:get(facts.files.stat(out .. "/begun"))
                acme.up {{ path = out .. "/a" }}
                files.put {{ dest = out .. "/new", content = "x", validate = "rm " .. out .. "/a; {verdict} %s" }}
                assert(not is_running or not {verdict})
              end, {{ always = function() files.file {{ path = out .. "/begun", present = false }} end }})
            end, {{ rescue = function() end }})"#
        );
        let project = project(&operation);
        let run = project.run(&script);
        run.expect_code(code).expect_text("it went from up to gone");
        assert!(!project.exists("out/begun"), "{run}");
    }
}

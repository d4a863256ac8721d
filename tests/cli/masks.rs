//! Secrets that are too short, or of the wrong type, to be masked as any text is.

use crate::support::Project;

#[test]
fn a_short_secret_is_masked_wherever_a_host_repeats_it() {
    for pin in ["7", "ab", "731", "q7Z"] {
        let project = Project::local().env("PIN", pin);
        let script = r#"local env = { PIN = secret.env "PIN" }
            with({ _env = env }, function() print(host:get(facts.server.command 'echo "<$PIN>"')) end)
            local said = server.shell { commands = 'echo "<$PIN>"; false', _env = env, _ignore_errors = true }
            server.shell { commands = "true '<" .. secret.reveal(env.PIN) .. ">'" }
            files.put { dest = host.data.out .. "/file", mode = "644", content = "<" .. secret.reveal(env.PIN) .. ">" }"#;
        let shown = format!("<{pin}>");
        project.plan_with(script, &["--record", "facts.json", "--save", "saved.plan"]).expect_no_text(&shown);
        project
            .run_with(&format!("{script}\nfail(said.stdout)"), &["-vv"])
            .expect_code(1)
            .expect_no_text(&shown)
            .expect_text("<(secret)>");
        assert!(!(project.read("facts.json") + &project.read("saved.plan")).contains(&shown));
        assert_eq!(project.read("out/file"), shown);
    }
}

#[test]
fn a_short_secret_leaves_the_rest_of_a_report_whole() {
    let project = Project::local().env("PIN", "1");
    let script = r#"server.shell { commands = "echo web1 10.0.0.1; exit 1", _env = { PIN = secret.env "PIN" }, _ignore_errors = true }
        files.put { dest = host.data.out .. "/1", content = "workers = 1\n" }"#;
    let run = project.run_with(script, &["-vv"]);
    run.expect_ok().expect_text("deploy.lua:1").expect_text("web1 10.0.0.1").expect_text("+workers = 1");
    run.expect_no_text("(secret)");
}

#[test]
fn a_number_from_a_secret_stays_a_number_and_is_masked() {
    let project = Project::local().env("CARD", r#"{"pin": 7391468205, "check": 862, "port": 15432}"#);
    for document in ["secret.env 'CARD'", "secret.reveal(secret.env 'CARD')"] {
        let script = format!(
            r#"local card = json.decode({document})
            assert(card.port == 15432)
            print(card.pin, card.check)
            for name, number in pairs(card) do
              files.put {{ dest = host.data.out .. "/" .. name, mode = "644", content = "is " .. number .. "\n" }}
            end
            server.shell {{ commands = 'echo is $N ' .. card.port .. '; false', _env = {{ N = card.pin }} }}"#
        );
        let run = project.run_with(&script, &["-vv"]);
        run.expect_code(1).expect_no_text("7391468205").expect_no_text("is 862").expect_no_text("is 15432");
        assert_eq!(project.read("out/pin"), "is 7391468205\n");
        project.sh("rm out/*");
    }
    let command = r#"server.shell { commands = "login " .. json.decode(secret.env "CARD").pin }"#;
    project.run(command).expect_code(2).expect_text("process list").expect_no_text("7391468205");
}

#[test]
fn a_field_that_a_template_took_from_a_secret_is_masked() {
    let project = Project::local().env("CARD", "pin: 7391468205\nholder: someone-private");
    project.write("card.j2", "{{ (card | from_yaml).pin }} {{ (card | from_yaml).holder }}");
    let script = r#"local dest = host.data.out .. "/card"
        files.template { src = "card.j2", dest = dest, mode = "600", data = { card = secret.env "CARD" } }
        server.shell { commands = "cat " .. dest .. "; false" }"#;
    project.run(script).expect_code(1).expect_text("(secret) (secret)").expect_no_text("7391468205");
}

#[test]
fn a_saved_plan_tells_masked_numbers_apart() {
    let script =
        r#"files.put { dest = host.data.out .. "/a", content = "is " .. json.decode(secret.env "CARD").check }"#;
    let project = Project::local().env("CARD", r#"{"check": 862}"#);
    project.plan_with(script, &["--save", "saved.plan"]).expect_ok();
    let project = project.env("CARD", r#"{"check": 863}"#);
    assert_ne!(project.run_with(script, &["--plan", "saved.plan"]).code, Some(0));
    assert!(!project.exists("out/a"));
}

#[test]
fn a_secret_address_passes_a_check_and_only_its_login_may_be_secret() {
    let project = Project::local().env("REPO", "https://127.0.0.1:9/private-path.git");
    project.write("deploy.lua", r#"git.repo { src = secret.env "REPO", dest = host.data.out .. "/app" }"#);
    project.deploy(&["check", "inventory.lua"]).expect_ok();
    project
        .deploy(&["plan", "inventory.lua"])
        .expect_code(2)
        .expect_text("only a login")
        .expect_no_text("private-path");
}

#[test]
fn the_name_of_a_user_in_an_address_is_not_masked_elsewhere() {
    let script =
        r#"server.shell { commands = "true https://builder@example.org/app.git; echo builder failed; false" }"#;
    Project::local().run(script).expect_code(1).expect_text("stdout | builder failed");
}

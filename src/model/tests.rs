use std::sync::Arc;

use super::*;
use crate::event::{Change, ChangeKind};
use crate::shell::{Identity, OwedHandler, Record};
use crate::source::Source;
use crate::value::{Secret, Unknown, Value};

/// From words such as `sudo`, `-doas` and `su=app`.
fn layer(words: &str) -> Layer {
    let mut layer = Layer::default();
    for word in words.split_whitespace() {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value.to_owned())));
        match (name, value) {
            ("sudo" | "-sudo", None) => layer.sudo = Some(name == "sudo"),
            ("doas" | "-doas", None) => layer.doas = Some(name == "doas"),
            ("once", None) => layer.run_once = Some(true),
            ("sudo", user) => layer.sudo_user = user,
            ("doas", user) => layer.doas_user = user,
            ("su", user) => layer.su_user = user,
            ("on", host) => layer.on = host,
            ("chdir", folder) => layer.chdir = folder.map(Into::into),
            ("tag", tag) => layer.tags.extend(tag),
            ("stdin", text) => layer.stdin = text.map(|text| Value::Secret(Secret::derived(text))),
            ("notify", Some(number)) => layer.notify.push(restart(number.parse().unwrap())),
            (variable, value) => drop(layer.env.insert(variable.to_owned(), value.into())),
        }
    }
    layer
}

/// The host's layer comes first, and `|` parts it from each inner one.
fn settings(layers: &str) -> Settings {
    let mut layers = layers.split('|').map(layer);
    let host = Settings::of_host(layers.next().unwrap());
    layers.fold(host, |outer, inner| outer.with(inner))
}

fn restart(declaration: usize) -> HandlerId {
    HandlerId { name: "restart".into(), declaration }
}

fn call(line: u32, command: &str, layers: &str) -> Call {
    Call {
        operation: "server.shell".into(),
        label: "server.shell".into(),
        subject: format!("server.shell {command}").into(),
        origin: Origin { index: 0, source: Source { file: "deploy.lua".into(), line } },
        callers: Vec::new(),
        blocks: Vec::new(),
        owner: "web1".into(),
        args: crate::value::Packed::new(&Value::map([("commands", Value::list([command.into()]))])),
        other_args: String::new(),
        has_secret: false,
        settings: Arc::new(settings(layers)),
        may_own: false,
        answers: 0,
        step: Ok(Step { handle: Handle::new(()), has_steps: false, has_results: false, is_independent: false }),
        waits_on: None,
        is_conditional: false,
        plan_key: 0,
        run_once_key: [0; 2],
        job_owner: None,
        job_number: 0,
    }
}

fn in_handler(declaration: usize, call: Call) -> Call {
    Call { blocks: vec![Block::Handler { id: restart(declaration), is_only: false }], ..call }
}

fn numbered(calls: impl IntoIterator<Item = Call>) -> Vec<Call> {
    let mut calls = Vec::from_iter(calls);
    Numbering::default().add(&mut calls);
    calls
}

#[test]
fn the_innermost_layer_that_names_a_user_or_method_decides_both() {
    for (layers, expected) in [
        ("", "the login shell"),
        ("sudo", "sudo to root"),
        ("sudo=db", "sudo to db"),
        ("su=app", "su to app"),
        ("doas=app", "doas to app"),
        ("su=app | sudo=db", "sudo to db"),
        ("| su=app | sudo=db", "sudo to db"),
        ("| su=app | doas=db", "doas to db"),
        ("| sudo=db | sudo", "sudo to root"),
        ("doas | sudo=db", "sudo to db"),
        ("sudo | doas", "doas to root"),
        ("sudo=db | chdir=/srv", "sudo to db"),
        // su works only from root, so under an outer method it goes that way.
        ("| sudo=db | su=app", "sudo to app"),
        ("sudo | su=app", "sudo to app"),
        ("doas | su=app", "doas to app"),
        ("| sudo su=app", "sudo to app"),
        ("sudo | -sudo", "the login shell"),
        ("sudo=db | -sudo", "the login shell"),
        ("| -sudo sudo=db", "the login shell"),
        ("-sudo | sudo=db", "sudo to db"),
        ("doas | -sudo", "doas to root"),
        ("sudo | doas | -doas", "sudo to root"),
        ("sudo | su=app | -sudo", "su to app"),
    ] {
        assert_eq!(settings(layers).context.identity.to_string(), expected, "{layers}");
    }
}

#[test]
fn variables_tags_and_handlers_add_up_and_all_else_is_the_innermost() {
    let all = settings("A=1 B=1 tag=host chdir=/a on=lb once | B=2 tag=block notify=0 chdir=/b | C=3 notify=1");
    let variables = all.context.env.iter().map(|(name, value)| format!("{name}={}", value.escape_ascii()));
    assert_eq!(Vec::from_iter(variables), ["A=1", "B=2", "C=3"]);
    assert_eq!((&all.tags[..], &all.notify[..]), (&["host".to_owned(), "block".into()][..], &[0, 1].map(restart)[..]));
    assert_eq!((all.context.chdir.clone(), all.on.as_deref(), all.run_once), (Some("/b".into()), Some("lb"), true));
    assert!(all.without_notify().notify.is_empty());
}

#[test]
fn a_target_has_its_own_defaults_under_the_scripts_layers() {
    let there = settings("sudo=web A=1 on=lb | B=2").on_host(&settings("doas C=3 on=other once"));
    assert_eq!(there.context.identity, Identity::Doas { user: "root".into() });
    assert_eq!(Vec::from_iter(there.env.keys()), ["B", "C"]);
    assert_eq!((there.on.as_deref(), there.run_once), (Some("lb"), false));
}

#[test]
fn a_handlers_call_is_made_once_unless_it_differs_in_anything() {
    for (first, second, count) in [
        (("restart", ""), ("restart", ""), 1),
        (("restart", "sudo"), ("restart", "| sudo=root"), 1),
        (("restart", ""), ("restart", "| tag=other"), 1),
        (("restart a", ""), ("restart b", ""), 2),
        (("restart", "| chdir=a"), ("restart", "| chdir=b"), 2),
        (("restart", "| sudo=a"), ("restart", "| sudo=b"), 2),
        (("restart", "| APP=a"), ("restart", "| APP=b"), 2),
        (("restart", "| on=a"), ("restart", "| on=b"), 2),
        (("restart", "| stdin=one"), ("restart", "| stdin=two"), 2),
    ] {
        let calls = [in_handler(0, call(2, first.0, first.1)), in_handler(1, call(2, second.0, second.1))];
        assert_eq!(numbered(calls).len(), count, "{first:?} {second:?}");
    }
    let twice_in_one = [0, 0].map(|declaration| in_handler(declaration, call(2, "restart", "")));
    assert_eq!(numbered(twice_in_one).len(), 2);
}

#[test]
fn a_repeat_is_left_out_only_where_each_declaration_keeps_its_order() {
    // A letter is a command, and a space begins the next declaration.
    for (declared, made) in [
        ("x x x", "x"),
        ("ax bx", "abx"),
        ("xa xb", "xab"),
        ("axy bxy cxy", "abcxy"),
        ("xay xby", "xaby"),
        ("axb cxd", "axbcxd"),
        ("axy byx", "axbyx"),
        ("xa bx xc", "xabxc"),
        ("x xb cx", "xbcx"),
        ("xayb xcyd", "xaybxcyd"),
    ] {
        let calls = declared.split(' ').enumerate().flat_map(|(declaration, commands)| {
            commands.chars().map(move |command| in_handler(declaration, call(2, &command.to_string(), "")))
        });
        let commands: String = numbered(calls).iter().filter_map(|call| call.subject.chars().last()).collect();
        let is_in_order = |own: &str| {
            let mut rest = commands.chars();
            own.chars().all(|command| rest.any(|other| other == command))
        };
        assert_eq!(commands, made);
        assert!(declared.split(' ').all(is_in_order), "{declared}");
    }
}

#[test]
fn a_plan_key_survives_other_arguments_and_tells_a_loops_calls_apart() {
    let keys = |calls: [Call; 2]| Vec::from_iter(numbered(calls).iter().map(|call| call.plan_key));
    let planned = keys([call(1, "a", ""), call(1, "a", "")]);
    assert_ne!(planned[0], planned[1]);
    assert_eq!(keys([call(1, "b", "sudo"), call(1, "c", "")]), planned);
    assert_eq!(keys([Call { step: Err(NoStep::Skipped), ..call(1, "a", "") }, call(1, "a", "")]), planned);
    assert_ne!(keys([call(2, "a", ""), call(2, "a", "")]), planned);
}

#[test]
fn hosts_mean_the_same_run_once_call_if_its_path_or_its_arguments_agree() {
    let key = |from: u32, command: &str, layers: &str| {
        let callers = vec![Source { file: "site.lua".into(), line: from }];
        numbered([Call { callers, ..call(1, command, layers) }])[0].run_once_key
    };
    for (other, is_same) in [
        (key(5, "migrate on web2", "| once"), true),
        (key(9, "migrate", "| once"), true),
        (key(9, "migrate", "sudo | once"), true),
        (key(9, "seed", "| once"), false),
        (key(9, "migrate", "| once chdir=b"), false),
    ] {
        assert_eq!(key(5, "migrate", "| once").iter().any(|half| other.contains(half)), is_same);
    }
}

#[test]
fn a_job_key_is_that_of_format_1_and_holds_neither_line_nor_secret() {
    let key = |call| numbered([call])[0].job_key();
    assert_eq!(key(call(1, "migrate", "")), "6eae0a32d07d6017ace1");
    assert_eq!(key(in_handler(0, call(1, "migrate", "| chdir=/srv A=1"))), "handler-3ace60b0a0c1-0c78c9f4ed8d34fc31e0");
    assert_eq!(key(call(1, "migrate", "| stdin=one")), key(call(9, "migrate", "| stdin=two")));
    let repeated = numbered([call(1, "migrate", ""), call(2, "migrate", "")]);
    assert_ne!(repeated[0].job_key(), repeated[1].job_key());
}

fn due(pending: &mut PendingHandlers, count: usize) -> Vec<i64> {
    pending.due(&"restart".into(), count).items().iter().filter_map(|due| due.get("declaration").as_int()).collect()
}

#[test]
fn a_declaration_is_due_once_and_waits_only_if_no_change_is_sure() {
    let mut pending = PendingHandlers::default();
    let waits_on = |pending: &mut PendingHandlers| pending.due(&"restart".into(), 3).items()[0].get("waits_on").clone();
    pending.notify(&call(4, "b", "| notify=1"), false);
    assert_eq!((due(&mut pending, 3), waits_on(&mut pending)), (vec![1], "deploy.lua:4".into()));
    pending.notify(&call(5, "b", "| notify=1"), true);
    pending.notify(&call(6, "b", "| notify=1"), false);
    assert_eq!((due(&mut pending, 3), waits_on(&mut pending)), (vec![1], Value::Nil));
    pending.complete(&"restart".into(), &[1]);
    assert!(due(&mut pending, 3).is_empty() && pending.names().is_empty());
}

#[test]
fn an_earlier_runs_record_stands_for_the_declaration_that_its_call_notifies_now() {
    let before_edit = crate::shell::ScriptId { text: "other".into(), ..Default::default() };
    let left = call(4, "b", "| notify=1").owed_handler(&restart(1), &before_edit);
    let unnamed = OwedHandler { notifier: None, ..left.clone() };
    let gone = call(4, "gone", "| notify=1").owed_handler(&restart(1), &before_edit);
    let mended = call(4, "b", "| notify=1 A=1").owed_handler(&restart(1), &before_edit);
    for (record, notified, is_last_flush, expected, is_done) in [
        (&left, "| notify=1", false, vec![1], true),
        (&left, "| notify=2", false, vec![2], true),
        (&unnamed, "| notify=1", false, vec![0, 1, 2], true),
        (&mended, "| notify=1", true, vec![1], true),
        (&mended, "| notify=2", true, vec![1, 2], true),
        (&gone, "| notify=2", false, vec![1], false),
        (&gone, "| notify=2", true, vec![0, 1, 2], true),
    ] {
        let mut pending = PendingHandlers::default();
        pending.load(Some(&[Record::Handler(record.clone())]));
        pending.is_last_flush = is_last_flush;
        pending.note_call(&call(3, "a", "| notify=0"));
        pending.note_call(&call(9, "b", notified));
        assert_eq!(due(&mut pending, 3), expected, "{record:?} {notified}");
        let ran = Vec::from_iter(expected.iter().map(|number| *number as usize));
        assert_eq!(pending.complete(&"restart".into(), &ran).contains(&(record.clone(), None)), is_done);
        assert!(due(&mut pending, 3).is_empty());
    }
}

#[test]
fn a_change_fits_the_plan_whatever_its_unknown_values_turn_out_to_be() {
    let change =
        |user: Value| Change { after: Value::map([("user", user)]), ..Change::new(ChangeKind::Create, "/a".into()) };
    for (planned, done, fits) in [
        ("app".into(), "app".into(), true),
        (Value::Unknown(Unknown::fresh()), Value::Int(1001), true),
        ("app".into(), Value::Int(1001), true),
        ("app".into(), "db".into(), false),
        (Value::Int(1000), Value::Int(1001), false),
    ] {
        assert_eq!(same_changes(&[change(done)], &[change(planned)]), fits);
    }
    let both = [change("app".into()), change("db".into())];
    assert!(is_part_of(&both[1..], &both) && !is_part_of(&both, &both[1..]) && !same_changes(&both[1..], &both));
}

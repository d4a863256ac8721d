//! Seeded property tests of the parsers in this module.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::address::{self, Address};
use super::ansible::{SshArguments, ini, literal, tree};
use super::draft::Draft;
use super::{Inventory, Overrides, range, resolve};
use crate::document::{self, Typing};
use crate::value::{Map, Value};

fn read_ini(text: &str) -> Result<Inventory, String> {
    let mut draft = Draft::for_ansible("hosts");
    ini::read(&mut draft, "hosts", text)?;
    resolve::resolve(draft, &Overrides::default(), &Default::default())
}

fn read_yaml(text: &str) -> Result<Inventory, String> {
    let mut draft = Draft::for_ansible("hosts");
    tree::read(&mut draft, "hosts", &document::parse_yaml("hosts", text, Typing::Ansible)?)?;
    resolve::resolve(draft, &Overrides::default(), &Default::default())
}

#[test]
fn a_hosts_data_keeps_its_order_and_its_nulls() {
    let inventories = [
        read_ini("h m=\"{'z': None, 'a': 1}\" b=1\n[all:vars]\ny=1\nx=1"),
        read_yaml("all: { vars: { y: 1, x: 1 }, hosts: { h: { m: { z: null, a: 1 }, b: 1 } } }"),
    ];
    let keys = |map: &Value| map.as_map().unwrap().in_written_order().map(|(key, _)| &**key).collect::<String>();
    for inventory in inventories {
        let data = inventory.unwrap().host("h").unwrap().data.clone();
        assert_eq!([keys(&data), keys(data.get("m"))], ["yxmb", "za"]);
        assert!(matches!([data.get("m").get("z"), data.get("m").get("q")], [Value::Null, Value::Nil]));
    }
}

/// Text made of a format's own tokens, which gets much deeper into its parser than random letters do.
fn soup(tokens: &'static str) -> impl Strategy<Value = String> {
    let tokens: Vec<_> = tokens.split('|').collect();
    prop::collection::vec(prop::sample::select(tokens), 0..24).prop_map(|tokens| tokens.concat())
}

fn data() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        (-i64::MAX..=i64::MAX).prop_map(Value::Int),
        (-9999..9999).prop_map(|eighths| Value::Float(f64::from(eighths) / 8.0)),
        "[ -z\\t\\né✓]{0,12}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::list),
            prop::collection::btree_map("[a-z]{1,4}", inner, 0..4).prop_map(|map| Map::from_iter(map).into()),
        ]
    })
}

fn as_python(value: &Value) -> String {
    let join = |items: Vec<String>| items.join(", ");
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
        Value::List(items) => format!("[{}]", join(items.iter().map(as_python).collect())),
        Value::Map(map) => {
            format!("{{{}}}", join(map.iter().map(|(key, item)| format!("'{key}': {}", as_python(item))).collect()))
        }
        other => as_json(other),
    }
}

/// Not through `Value`'s own encoder, which masks whatever other tests have made secret.
fn as_json(value: &Value) -> String {
    let join = |items: Vec<String>| items.join(", ");
    match value {
        Value::Text(_) => serde_json::Value::from(value.as_str()).to_string(),
        Value::List(items) => format!("[{}]", join(items.iter().map(as_json).collect())),
        Value::Map(map) => {
            format!("{{{}}}", join(map.iter().map(|(key, item)| format!("\"{key}\": {}", as_json(item))).collect()))
        }
        other => other.to_string(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_range_gives_each_number_in_order(first in 0..200_usize, more in 0..200_usize, step in 1..9_usize, padded: bool) {
        let write = |number: usize| if padded { format!("{number:04}") } else { number.to_string() };
        let expected: Vec<_> = (first..=first + more).step_by(step).map(|number| format!("é{}.x", write(number))).collect();
        prop_assert_eq!(range::expand(&format!("é[{}:{}:{step}].x", write(first), write(first + more))), Ok(expected));
    }

    #[test]
    fn an_accepted_name_holds_nothing_that_a_shell_acts_on(text in soup("a|é|1|-|@|:|::|[|]|%|;|$| |'|\n|.|22|[1:2]")) {
        for name in range::expand(&text).unwrap_or_default() {
            if let Ok(Address::Ssh { user, host, .. }) = address::parse(&name) {
                for word in user.into_iter().chain([host]) {
                    prop_assert!(!word.starts_with('-') && !word.contains([';', '$', ' ', '\'', '\n', '[']), "{name:?}");
                }
            }
        }
    }

    #[test]
    fn an_address_reads_back(user in "[a-z][a-z.@]{0,8}", ip: std::net::Ipv6Addr, port in 1..=u16::MAX) {
        let (host, name) = (ip.to_string(), format!("{user}@[{ip}]:{port}"));
        prop_assert_eq!(range::expand(&name), Ok(vec![name.clone()]));
        prop_assert_eq!(address::parse(&name), Ok(Address::Ssh { user: Some(&user), host: &host, port: Some(port) }));
    }

    #[test]
    fn a_value_on_a_host_line_or_under_vars_reads_back(value in data()) {
        let (written, quoted) = (as_python(&value), as_python(&value).replace('\'', r"'\''"));
        let inventory = read_ini(&format!("h own='{quoted}' # note\n[all:vars]\nshared = {written}\n")).unwrap();
        let data = &inventory.hosts()[0].data;
        prop_assert_eq!((data.get("own"), data.get("shared")), (&value, &value));
    }

    #[test]
    fn json_reads_back_as_json_and_as_yaml(value in data()) {
        let text = as_json(&value);
        prop_assert_eq!(&document::parse_json("f", &text).unwrap().to_value("f"), &value);
        for typing in [Typing::Ansible, Typing::Data] {
            prop_assert_eq!(&document::parse_yaml("f", &text, typing).unwrap().to_value("f"), &value);
        }
    }

    #[test]
    fn what_is_not_a_literal_stays_as_written(text in soup(r#"[|]|(|)|{|}|'|"|\|x|u|é|0|7|.|e|-|_|,|:| |r|None"#)) {
        let value = literal::parse(&format!("{text}?"));
        prop_assert_eq!(value, Value::from(format!("{text}?")));
    }

    #[test]
    fn any_ini_is_read_or_refused_with_its_name(text in soup("\n|\n[a]\n|\n[b:children]\n|\n[a:vars]\n|a|b|é|=| |'|\\|#|[|]|:|1|{{x}}")) {
        prop_assert!(read_ini(&text).err().is_none_or(|why| why.starts_with("hosts:")));
    }

    #[test]
    fn any_yaml_is_read_or_refused_with_its_name(text in soup("\n|\n  |\n    |a: |hosts: |children: |vars: |- |&x |*x |<<: |!vault |!unsafe |[|]|{|}|é|0x|1:|.")) {
        prop_assert!(read_yaml(&text).err().is_none_or(|why| why.starts_with("hosts:")));
    }

    #[test]
    fn any_pattern_selects_hosts_in_inventory_order(pattern in soup("a|b|web|h1|h2|*|?|[|]|{|1:2|,|,|!|&|:|é")) {
        let inventory = read_ini("[web]\nh[1:3]\n[a]\nh2\nb\n").unwrap();
        let selected = inventory.select(&pattern).unwrap_or_default();
        prop_assert!(selected.is_sorted_by(|a, b| inventory.places[&a.name] < inventory.places[&b.name]));
    }

    #[test]
    fn a_jump_host_from_ssh_arguments_is_a_checked_name(text in soup("-J |-o |-|ProxyJump=|ProxyCommand=|'|ssh -W %h:%p |a|é|;| ")) {
        let mut arguments = SshArguments::default();
        let jump = arguments.read("key", &text).and_then(|()| arguments.take_jump()).unwrap_or_default();
        prop_assert!(jump.is_none_or(|jump| !jump.starts_with('-') && !jump.contains([';', ' ', '\''])));
    }
}

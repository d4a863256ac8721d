use std::sync::atomic::{AtomicI64, Ordering};

use super::{Map, Secret, Value};

/// Each letter is a key, and its place the value.
fn entries(keys: &str) -> impl Iterator<Item = (String, Value)> {
    keys.chars().zip(0..).map(|(key, place)| (key.to_string(), Value::Int(place)))
}

fn written(map: &Map) -> String {
    map.in_written_order().map(|(key, value)| format!("{key}{value}")).collect()
}

#[test]
fn a_map_remembers_the_order_that_it_was_written_in() {
    let ordered = |keys| Map::ordered(entries(keys));
    let edited = |keys, edit: &dyn Fn(&mut Map)| {
        let mut map = ordered(keys);
        edit(&mut map);
        map
    };
    let cases = [
        (ordered("cab"), "c0a1b2"),
        (ordered("cac"), "c2a1"),
        (entries("cab").collect(), "a1b2c0"),
        (edited("cab", &|map| drop(map.remove("a"))), "c0b2"),
        (edited("zc", &|map| map.extend(entries("baz"))), "z2c1a1b0"),
        (edited("zc", &|map| map.merge(&ordered("baz"))), "z2c1b0a1"),
    ];
    for (map, expected) in cases {
        assert_eq!(written(&map), expected);
        assert!(map.keys().is_sorted());
        assert_eq!(map, map.clone().into_iter().collect());
    }
}

#[test]
fn null_order_and_deferring_change_nothing_that_is_shown_or_compared() {
    let later = |value: Value| Value::deferred(move || Ok(value.clone()));
    let cases = [
        (Value::Null, Value::Nil),
        (Value::list([Value::Null]), Value::list([Value::Nil])),
        (Value::map([("a", Value::Null)]), Map::new().into()),
        (Map::ordered(entries("ba")).into(), Value::map(entries("ba"))),
        (later(later("a".into())), "a".into()),
        (Value::list([later(Value::Int(1))]), Value::list([Value::Int(1)])),
        (Value::unusable("why"), later(Value::unusable("why"))),
    ];
    for (value, plain) in cases {
        assert_eq!(value, plain);
        assert_eq!(value.to_string(), plain.to_string());
    }
    assert!(Value::Null.is_nil() && !Value::Null.is_truthy() && Value::Null.items().is_empty());
    assert_eq!(Value::list([Value::unusable("why")]).to_string(), r#"["(why)"]"#);
    assert_ne!(Value::unusable("why"), Value::unusable("why not"));
    assert!(Value::list([later(Value::Secret(Secret::derived("a")))]).holds_secret());
}

#[test]
fn a_deferred_value_is_worked_out_only_when_it_is_used() {
    let uses = AtomicI64::new(0);
    let count = Value::deferred(move || Ok(Value::Int(uses.fetch_add(1, Ordering::Relaxed) + 1)));
    let map = Value::map([("count", count), ("bad", Value::unusable("why"))]);
    assert_eq!(map.get("count").resolve(), Ok(Value::Int(1)));
    assert_eq!(map.get("count").resolve(), Ok(Value::Int(2)));
    assert_eq!(map.get("bad").resolve(), Err("why".to_owned()));
}

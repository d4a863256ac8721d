//! The hosts that stand for a large inventory.

use std::collections::HashSet;
use std::sync::Arc;

use crate::inventory::Host;
use crate::value::Value;

const ENOUGH_HOSTS: usize = 100;

/// The first hosts, and then each that differs from all before it in its groups or in the shape of its data.
pub fn of(hosts: &[Arc<Host>]) -> Vec<Arc<Host>> {
    let mut seen = HashSet::new();
    let chosen = hosts.iter().enumerate().filter(|(place, host)| {
        let is_new = seen.insert((&host.groups, shape(&host.data)));
        is_new || *place < ENOUGH_HOSTS
    });
    chosen.map(|(_, host)| host.clone()).collect()
}

/// Keys, types and flags, which are what a script's mistakes mostly turn on.
fn shape(value: &Value) -> String {
    match value {
        Value::Map(map) => map.iter().map(|(key, item)| format!("{key:?}({})", shape(item))).collect(),
        Value::List(items) => format!("[{}]", items.first().map(shape).unwrap_or_default()),
        Value::Bool(flag) => flag.to_string(),
        other => format!("{:?}", std::mem::discriminant(other)),
    }
}

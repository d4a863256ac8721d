//! The call for a bulk that gives paths their owners and modes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::MOST_FLUSHED_SINGLY;
use super::member::{Member, begin, check_attributes, check_capabilities, end, set_attributes, step, with_slash};
use crate::shell::Kind;
use crate::shell::call::ShellCall;

pub fn call(members: &[Member]) -> ShellCall {
    let placed = Vec::from_iter(members.iter().map(|member| (member, member.path())));
    let folders = BTreeSet::from_iter(members.iter().map(|member| with_slash(member.folder())));
    let call = step(begin(&placed, Path::new("")).syntax(":"), &["_sweep_each"], folders).syntax(" && _are_as_found");
    let call = check_attributes(call, members.iter().map(|member| (member.foreseen.before, member.path())));
    let call = check_capabilities(call, &placed).syntax(" && _begin_adjusting || exit 1\n:");
    // One path may be opened only because another was closed, as a file is in a private folder.
    let (closed, others): (Vec<_>, Vec<_>) = placed.iter().partition(|(member, _)| member.takes_rights_away());
    let call = set_attributes(set_attributes(call, closed), others);
    let call = check_attributes(call, members.iter().map(|member| (member.foreseen.after, member.path())));
    let call = call.syntax(&format!("\n_conclude $? {} _settle_adjustment", members.len()));
    end(flush(call.syntax("\n:"), members), members.len())
}

/// A link cannot be opened, so only the flush of its file system reaches it.
fn flush(call: ShellCall, members: &[Member]) -> ShellCall {
    let is_link = |member: &Member| member.foreseen.after.is_some_and(|stat| stat.kind == Kind::Link);
    if members.len() <= MOST_FLUSHED_SINGLY && !members.iter().any(is_link) {
        let paths = BTreeSet::from_iter(members.iter().flat_map(|member| [member.path(), member.folder()]));
        return step(call, &["_flush"], paths);
    }
    let one_on_each_device = BTreeMap::from_iter(members.iter().map(|member| {
        (
            member.foreseen.before.and_then(|old| old.device),
            if is_link(member) { member.folder() } else { member.path() },
        )
    }));
    step(call, &["_flush_trees"], one_on_each_device.into_values())
}

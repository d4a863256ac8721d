//! The call for a bulk that makes, replaces and removes paths.
//!
//! All is made in a private folder, the stage. That has a stand-in for each of the host's folders, and in `old` a second
//! name for each file that is to go. A new folder is filled there, and comes in by one rename.

use std::collections::{BTreeMap, HashMap};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::MOST_FLUSHED_SINGLY;
use super::member::{
    Member, Placed, Verb, begin, check_attributes, check_capabilities, end, set_attributes, stat_text, step, with_slash,
};
use crate::shell::call::{ShellCall, nonce};
use crate::shell::{FileActionKind, files};

struct Stage<'a> {
    token: String,
    /// The folders that the host has, with their stand-ins. The stage is in the first.
    folders: Vec<(&'a Path, PathBuf)>,
    members: Vec<Placed<'a>>,
    /// The members that are not inside a new folder.
    tops: Vec<Placed<'a>>,
    /// Those that replace or remove a file.
    with_old: Vec<Placed<'a>>,
    /// Their folder in the journal.
    backups: PathBuf,
}

pub fn call(members: &[Member]) -> ShellCall {
    let token = nonce();
    let (folders, staged) = lay_out(members, &token);
    let placed = Vec::from_iter(members.iter().zip(staged.iter().map(PathBuf::as_path)));
    let stage = Stage {
        token,
        folders,
        tops: placed.iter().copied().filter(|(_, staged)| staged.components().count() == 2).collect(),
        with_old: placed.iter().copied().filter(|(member, _)| member.has_old_file()).collect(),
        backups: format!("{}.bulk", members.first().map_or(0, |first| first.number)).into(),
        members: placed,
    };
    let call = stage.open(begin(&stage.members, &stage.backups));
    let call = stage.dress(stage.fill(stage.hold_old(call)));
    let call = stage.commit(stage.back_up(call).syntax(" && _are_as_found && _begin_bulk || exit 1\n"));
    end(stage.close(call), members.len())
}

/// The host's folders with their stand-ins, and each member's path in the stage.
///
/// The stage goes in the folder that is changed last. If the run is killed, the next one comes there, and removes it.
fn lay_out<'a>(members: &[Member<'a>], token: &str) -> (Vec<(&'a Path, PathBuf)>, Vec<PathBuf>) {
    let mut places = HashMap::<&Path, PathBuf>::new();
    places.extend(members.iter().filter(|it| it.verb == Verb::AddFolder).map(|it| (it.path(), PathBuf::new())));
    let mut folders = Vec::new();
    for folder in members.iter().rev().map(Member::folder) {
        if !places.contains_key(folder) {
            let name = match folders.len() {
                0 => ".deploy-0".to_owned(),
                index => format!(".deploy-{token:.8}-{index}.new"),
            };
            places.insert(folder, name.clone().into());
            folders.push((folder, name.into()));
        }
    }
    let staged = members.iter().map(|member| {
        let staged = places[member.folder()].join(member.path().file_name().unwrap_or_default());
        if member.verb == Verb::AddFolder {
            places.insert(member.path(), staged.clone());
        }
        staged
    });
    (folders, staged.collect())
}

fn stand_in(staged: &Path) -> &Path {
    staged.parent().unwrap_or(staged)
}

fn old(staged: &Path) -> PathBuf {
    Path::new("old").join(staged)
}

fn grouped<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

impl Stage<'_> {
    fn of(&self, verb: Verb) -> impl Iterator<Item = &Placed<'_>> {
        self.members.iter().filter(move |(member, _)| member.verb == verb)
    }

    fn replaces(&self) -> bool {
        self.of(Verb::Replace).next().is_some()
    }

    fn backed_up(&self) -> impl Iterator<Item = &Placed<'_>> {
        self.with_old.iter().filter(|(member, _)| member.keeps_backup())
    }

    fn is_small(&self) -> bool {
        self.members.len() <= MOST_FLUSHED_SINGLY
    }

    fn open(&self, call: ShellCall) -> ShellCall {
        let call = call.syntax(if self.replaces() { "_can_replace" } else { ":" });
        let call = step(call, &["_open_stage", &self.token], self.folders.iter().map(|(folder, _)| with_slash(folder)));
        step(call, &["_stand_in_for"], self.folders.iter().skip(1).map(|(folder, name)| folder.join(name)))
    }

    /// Takes the turns of the files that are to go, and gives each a second name, by which it is then checked.
    fn hold_old(&self, call: ShellCall) -> ShellCall {
        let by_folder =
            grouped(self.with_old.iter().map(|(member, at)| ((member.folder(), stand_in(at)), member.path())));
        let mut call = step(call, &["mkdir", "-p"], by_folder.keys().map(|(_, stand_in)| old(stand_in)));
        for ((folder, stand_in), paths) in &by_folder {
            call = step(call, &["_take_turns"], [with_slash(folder)]);
            call = call.args(paths.iter().map(|path| files::write_lock_name(path)));
            call = step(call, &["ln"], paths).names([with_slash(&old(stand_in))]);
        }
        let found = self.with_old.iter().filter_map(|(member, _)| member.foreseen.before);
        let found = Vec::from_iter(found.map(|stat| format!("{}:2:{}", stat_text(&stat), stat.size))).join("\n");
        let call = step(call, &["_have", "%u:%g:%f:%h:%s", &found], self.with_old.iter().map(|(_, at)| old(at)));
        check_capabilities(call, &self.with_old)
    }

    fn fill(&self, mut call: ShellCall) -> ShellCall {
        // A folder has its group and mode before anything is made in it, as that may inherit them.
        let levels = grouped(self.of(Verb::AddFolder).map(|placed| (placed.1.components().count(), placed)));
        for level in levels.into_values() {
            call = set_attributes(step(call, &["mkdir"], level.iter().map(|(_, staged)| staged)), level);
        }
        // What fails here shows in the hashes and types.
        call = call.syntax(" && {\n:");
        let mut copies = BTreeMap::<_, Vec<_>>::new();
        for (member, staged) in &self.members {
            call = match (&member.action.kind, member.content().and_then(|content| content.host_path())) {
                (_, Some(source)) if source.file_name() == staged.file_name() => {
                    copies.entry(stand_in(staged)).or_default().push(source);
                    call
                }
                (_, Some(source)) => call.syntax("\ncat").names([source]).syntax(" >").names([staged]),
                (FileActionKind::Write { content, .. }, None) => {
                    call.syntax("\nprintf").content(content.clone()).syntax(" >").names([staged])
                }
                (FileActionKind::Symlink { target, .. }, None) => {
                    call.syntax("\nln -s --").arg(target.as_os_str().as_bytes()).names([staged])
                }
                _ => call,
            };
        }
        for (folder, sources) in copies {
            call = call.syntax("\ncp").names(sources).names([with_slash(folder)]);
        }
        let has_content = self.members.iter().any(|(member, _)| member.content().is_some());
        call.syntax(if has_content { "\n} && _match_sums _print_new_sum" } else { "\n}" })
    }

    fn dress(&self, call: ShellCall) -> ShellCall {
        let call = step(call, &["_succeed_old_files"], self.of(Verb::Replace).map(|(_, staged)| staged));
        let call = set_attributes(call, self.members.iter().filter(|(member, _)| member.verb != Verb::AddFolder));
        check_attributes(call, self.members.iter().map(|(member, staged)| (member.foreseen.after, *staged)))
    }

    fn back_up(&self, call: ShellCall) -> ShellCall {
        let sizes = self.backed_up().filter_map(|(member, _)| Some(member.foreseen.before?.size));
        let Some(size) = sizes.reduce(u64::saturating_add) else { return call };
        // On a disk that is nearly full, a deletion's backup gets no share of what is left.
        let percent = if self.of(Verb::Remove).next().is_some() { "0" } else { "1" };
        step(call, &["_back_up_old"], [&self.backups]).args([&size.to_string(), percent])
    }

    /// In the order of the requests. A flush takes a while, so the last look at the old files comes after it.
    fn commit(&self, call: ShellCall) -> ShellCall {
        let written = self.members.iter().filter(|(member, _)| member.verb != Verb::AddLink).map(|(_, staged)| *staged);
        let flushed = self.folders.iter().map(|(_, stand_in)| stand_in.as_path()).chain(written);
        let check_old = if self.replaces() { " && _match_sums _print_old_sum" } else { "" };
        let mut call = call.syntax("_flush_stage").names(flushed.filter(|_| self.is_small())).syntax(check_old);
        let way = |member: &Member| match member.verb {
            Verb::AddFile => "_link_in",
            Verb::Replace => "_move_over",
            Verb::Remove => "_move_out",
            _ => "_move_in",
        };
        for run in self.tops.chunk_by(|(one, _), (next, _)| (way(one), one.folder()) == (way(next), next.folder())) {
            let first = run[0].0;
            call = step(call, &[way(first)], [with_slash(first.folder())]).names(run.iter().map(|(_, staged)| staged));
        }
        // The old files have a name still, so a write that slipped in before the rename is not lost.
        call.syntax(check_old).syntax(&format!("\n_conclude $? {} _settle_placing\n", self.members.len()))
    }

    /// The folders are flushed once the temporary names have gone, so that no power cut brings those back.
    fn close(&self, call: ShellCall) -> ShellCall {
        let call = call.syntax(r#"[ -z "$backups" ] || _add_to_total; { [ "$is_broken" ] || { :"#);
        let call = step(call, &["_make_backups_private"], self.backed_up().map(|(_, staged)| staged));
        let removed = self.backed_up().filter(|(member, _)| member.verb == Verb::Remove);
        let call =
            match removed.filter_map(|(member, _)| Some(member.foreseen.before?.size)).reduce(u64::saturating_add) {
                Some(size) => call.syntax(&format!(r#" && _mark "kept {size} $_journal""#)),
                None => call,
            };
        let new = self.tops.iter().filter(|(member, _)| !member.has_old_file()).map(|(member, _)| member.path());
        let call = step(call, &["_label", "-R"], new).syntax("; }; } && _close_stage");
        match self.folders.len() <= MOST_FLUSHED_SINGLY {
            true => step(call, &["_flush"], self.folders.iter().map(|(folder, _)| with_slash(folder))),
            false => step(call, &["_flush_trees"], self.folders.first().map(|(folder, _)| folder)),
        }
    }
}

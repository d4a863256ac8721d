//! Takes a fact through the planned changes in their order: the patches, and the changes to files that it foresees.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use memchr::memmem;

use super::patches::{Patch, Replayed};
use super::view::{FactValue, View};
use crate::engine::pending::FactKey;
use crate::engine::session::FactScope;
use crate::model::{Expected, FileQuery, Handle, NamedFact, NoValue, Origin};
use crate::script::api::FactDefinition;
use crate::shell::Detail;
use crate::value::Value;
use crate::work;

type ChangedFile<'a> = (&'a Path, &'a Origin);

/// Which files cannot alter a fact while it keeps its value.
#[derive(Default)]
struct Harmless<'a> {
    tried: HashSet<&'a Path>,
    /// What its `foresee_about` gives, once that is asked.
    about: Option<Value>,
}

impl View<'_> {
    pub(super) fn replay(
        &mut self,
        fact: &NamedFact,
        definition: &FactDefinition,
        scope: &FactScope,
        read: FactValue,
    ) -> FactValue {
        let (state, patches) = (self.state, &self.state.patches);
        let mut files = Vec::from_iter(definition.foresee.iter().flat_map(|_| state.changes_to(scope)));
        if files.is_empty() && !patches.has_any_for(fact) {
            return read;
        }
        work::count_steps(files.len());
        files.reverse();
        files.sort_by_key(|(_, origin)| *origin);
        let key = FactKey { context: self.context.clone(), fact: fact.key.clone(), preview: false };
        let earlier = read.as_ref().ok().and_then(|read| patches.resume(&key, read));
        let mut so_far =
            earlier.filter(|earlier| self.still_holds(earlier, &files)).unwrap_or_else(|| Replayed::new(read.clone()));
        let (mut harmless, mut patch) = (Harmless::default(), patches.next(fact, &so_far));
        loop {
            let file = files.get(so_far.files).filter(|(_, by)| patch.is_none_or(|(_, patch)| **by <= patch.origin));
            let is_altered = match (file, patch) {
                (Some(file), _) => {
                    so_far.files += 1;
                    if !self.foresee(fact, definition, &mut so_far, &mut harmless, *file) {
                        continue;
                    }
                    so_far.patches = so_far.patches.max(patches.first_from(file.1));
                    true
                }
                (None, Some((place, patch))) => {
                    so_far.patches = place + 1;
                    (!definition.per_user || patch.identity == self.context.identity)
                        && self.patch(fact, &mut so_far, patch)
                }
                (None, None) => break,
            };
            if is_altered {
                harmless = Harmless::default();
            }
            patch = patches.next(fact, &so_far);
        }
        work::count_steps(so_far.altering_files.len());
        let of_files = so_far.altering_files.iter().filter_map(|path| state.doubt_about_path(path, false)).max();
        self.note(so_far.author.clone(), so_far.doubt.clone().max(of_files));
        let value = so_far.value.clone();
        if let (Ok(read), true) = (read, files.is_empty() || self.pending.is_empty()) {
            patches.keep(key, read, Replayed { patches: patches.end(), latest: state.latest.clone(), ..so_far });
        }
        value
    }

    /// A fact foresees a file as the plan now has it, so that must not have changed again, under any of its names.
    /// And a call's files come before its patches, so none may belong to a call that was replayed in part.
    fn still_holds(&self, earlier: &Replayed, files: &[ChangedFile]) -> bool {
        let Some((old, new)) = files.split_at_checked(earlier.files) else { return false };
        let changed: HashSet<&Path> = new.iter().map(|(path, _)| *path).collect();
        let is_changed = |(path, _): &ChangedFile| path.ancestors().any(|path| changed.contains(path));
        (old.is_empty() || self.state.files.shared.is_empty())
            && new.first().is_none_or(|(_, by)| Some(*by) > earlier.latest.as_ref() && !old.iter().any(is_changed))
    }

    /// Gives whether that altered it.
    fn patch(&self, fact: &NamedFact, so_far: &mut Replayed, patch: &Patch) -> bool {
        let new = match &patch.expected {
            Expected::Value(expected) => Ok(expected.clone()),
            Expected::Function { update, .. } => so_far.value.clone().and_then(|old| self.update(update, [old], fact)),
        };
        let is_altered = new.as_ref().ok() != so_far.value.as_ref().ok();
        if is_altered {
            so_far.note(Some(&patch.origin), patch.uncertain.then_some(&patch.origin));
        }
        so_far.value = new;
        is_altered
    }

    /// The same for what a fact says that it becomes after a planned change to one of its files.
    fn foresee<'f>(
        &mut self,
        fact: &NamedFact,
        definition: &FactDefinition,
        so_far: &mut Replayed,
        harmless: &mut Harmless<'f>,
        (path, origin): ChangedFile<'f>,
    ) -> bool {
        let (Some(foresee), Ok(old)) = (&definition.foresee, so_far.value.clone()) else { return false };
        let mut new_value = || {
            if let (Some(about), None) = (&definition.foresee_about, &harmless.about) {
                harmless.about = Some(self.update(about, [old.clone()], fact)?);
            }
            let is_in_path = |word: &Value| {
                word.as_bytes().is_none_or(|word| memmem::find(path.as_os_str().as_bytes(), word).is_some())
            };
            let is_foreign = |about: &Value| about.is_truthy() && !about.items().iter().any(is_in_path);
            if harmless.about.as_ref().is_some_and(is_foreign) || harmless.tried.contains(path) {
                return Ok(old.clone());
            }
            let query = FileQuery { path: path.into(), follow: false, detail: Detail::Stat, tree: false, like: None };
            match self.files(None).answer(&query) {
                Ok((node, _)) => {
                    harmless.tried.insert(path);
                    self.update(foresee, [old.clone(), node], fact)
                }
                Err(NoValue::Pending) => Err(NoValue::Pending),
                Err(_) => {
                    so_far.note(None, Some(origin));
                    Ok(old.clone())
                }
            }
        };
        let new = new_value();
        let is_altered = new.as_ref().ok() != Some(&old);
        if is_altered && new.is_ok() {
            so_far.note(Some(origin), None);
            so_far.altering_files.push(path.to_owned());
        }
        so_far.value = new;
        is_altered
    }

    /// Calls a function that gives a fact's new value.
    fn update(&self, update: &Handle, first: impl IntoIterator<Item = Value>, fact: &NamedFact) -> FactValue {
        let new = self.script.apply(update, first.into_iter().chain(fact.args.iter().cloned()))?;
        Ok(if new.is_truthy() { new } else { false.into() })
    }
}

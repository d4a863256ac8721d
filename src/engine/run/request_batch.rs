//! A step's requests, packed for one exchange.

use std::collections::BTreeMap;

use crate::engine::secrecy::SecretFiles;
use crate::engine::task::Task;
use crate::engine::work::{Action, ChangeSet};
use crate::shell::{Detail, FileActionKind, Identity, PathQuery, Request};

/// Requests that travel together, and what each was.
#[derive(Default)]
pub struct RequestBatch<'a> {
    pub requests: Vec<(Identity, Request)>,
    pub items: Vec<Item<'a>>,
}

pub enum Item<'a> {
    Debt,
    Action(&'a Action),
    ReadBack(Vec<PathQuery>),
}

impl<'a> RequestBatch<'a> {
    pub fn add_action(&mut self, task: &Task, action: &'a Action, secret_files: &SecretFiles) {
        let mut request = match action {
            Action::Run(_, command) => Request::Run(command.clone()),
            Action::File(action) => action.request.clone(),
        };
        if let Request::File(action) = &mut request {
            action.handlers = task.call.notify.clone();
            // The journal says so, for undo to show no diff.
            let is_secret =
                task.secret || task.options.diff == Some(false) || secret_files.holds(&action.path.to_string_lossy());
            if let (FileActionKind::Write { content, .. }, true) = (&mut action.kind, is_secret) {
                *content = content.clone().into_secret();
            }
        }
        self.requests.push((task.options.context.identity.clone(), request));
        self.items.push(Item::Action(action));
    }

    /// One look at every path that the work's file actions touch.
    pub fn add_read_back(&mut self, task: &Task, work: &ChangeSet) {
        let mut paths = BTreeMap::new();
        for action in work.file_actions() {
            for effect in &action.effects {
                let hashed = effect.node.as_ref().is_some_and(|node| node.body.sha256.is_some());
                paths.insert(effect.path.clone(), if hashed { Detail::Hash } else { Detail::Stat });
            }
        }
        let queries: Vec<_> = paths.into_iter().map(|(path, detail)| PathQuery { path, detail, tree: false }).collect();
        if !queries.is_empty() {
            self.requests.push((task.options.context.identity.clone(), Request::Inspect(queries.clone())));
            self.items.push(Item::ReadBack(queries));
        }
    }
}

//! What keeps a file's content from others: its folders, the secrets in it, and the mode that it gets for them.

use std::path::Path;

use super::node::{FileNode, READABLE_BY_OTHERS, SEARCHABLE_BY_OTHERS};
use super::walk::{Files, Located};
use crate::model::{FileActionSpec, NoValue};
use crate::shell::{Detail, Secrecy};

const OWNER: u32 = 0o700;
const OWNER_AND_GROUP: u32 = 0o750;
const READABLE_BY_GROUP: u32 = 0o040;

/// Of the file that an action finds at its path.
#[derive(Clone, Copy, Default)]
pub struct Privacy {
    pub old: Secrecy,
    /// Others cannot enter a folder above it.
    pub is_in_private_folder: bool,
    /// Lua has had its text, so what replaces it may repeat any of that.
    pub was_read: bool,
}

impl Privacy {
    /// Whether the new text may repeat a secret that the old one was written with.
    pub fn hides_edit(self) -> bool {
        self.was_read && self.old != Secrecy::Public
    }

    pub(super) fn at(files: &mut Files, at: &Located) -> Self {
        let is_private = |folder: &Path| {
            let folder = files.locate(folder, false, Detail::Stat).ok().and_then(|folder| folder.node);
            folder.is_some_and(|folder| folder.mode & SEARCHABLE_BY_OTHERS == 0)
        };
        let is_in_private_folder = at.path.ancestors().skip(1).any(is_private);
        let texts = files.texts_read.lock();
        let was_read = at.path.ancestors().any(|path| texts.contains(path));
        Self { old: files.secrecy(at), is_in_private_folder, was_read }
    }
}

/// The mode for secret content whose action names none. `usual` is what any other content would get.
pub(super) fn mode_for_secret(
    spec: &FileActionSpec,
    path: &Path,
    (old, privacy): (Option<&FileNode>, Privacy),
    usual: u32,
) -> Result<u32, NoValue> {
    let is_public = |mode: u32| mode & READABLE_BY_OTHERS != 0;
    let ask = |cure: &str| {
        let path = path.display();
        Err(NoValue::script(format!(
            "{path} is new and would hold a secret or a private key, so say who may read it: {cure}"
        )))
    };
    let for_owner = match (&spec.user, &spec.group) {
        (_, Some(_)) => Some(usual & OWNER_AND_GROUP | READABLE_BY_GROUP),
        (Some(_), None) => Some(usual & OWNER),
        (None, None) => None,
    };
    match (old, for_owner) {
        (Some(old), _) if is_public(usual) && !is_public(old.mode) => Ok(old.mode),
        (Some(_), _) if !is_public(usual) || privacy.old != Secrecy::Public => Ok(usual),
        (None, _) if spec.default_mode.is_some_and(|mode| !is_public(mode)) => Ok(usual),
        // Also where a secret first enters an open file, such as a package's, which the plan took for a new one.
        (_, Some(mode)) => Ok(mode),
        (Some(old), None) if old.lacks_chosen_mode => ask(r#"give it a `mode`, such as "600" or "640""#),
        // Nothing says who else reads it.
        (Some(_), None) => Ok(usual),
        // A silent 600 would lock a service out of its own settings.
        (None, None) => ask(r#"give `user` for mode 600, `group` for mode 640, or a `mode` such as "600""#),
    }
}

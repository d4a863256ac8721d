//! The public keys that a file is encrypted to.
//!
//! An age file does not reveal them, so that editing one would lock others out. We list them in an
//! extra stanza of its header, which `age` passes over and the header's MAC covers.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use age::EncryptError;
use age_core::format::{FileKey, Stanza};

use crate::text;

const LIST_FILE: &str = ".age-recipients";
const STANZA: &str = "deploy-recipients";
const STANZA_VERSION: &str = "1";

#[derive(Clone, Default, PartialEq)]
pub struct Recipients(BTreeSet<String>);

impl Recipients {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// An error never shows the text, which may be a private key given by mistake.
    pub fn add(&mut self, key: &str) -> Result<(), String> {
        let words: Vec<_> = key.split_whitespace().collect();
        let without_comment = words.iter().copied().take(if key.contains("ssh-") { 2 } else { 1 });
        let key = without_comment.collect::<Vec<_>>().join(" ");
        parse(&key)?;
        self.0.insert(key);
        Ok(())
    }

    /// One key a line, with `#` comments, as `age -R` reads it.
    pub fn add_file(&mut self, path: &Path) -> Result<(), String> {
        let text = text::read(path)?;
        let mut lines = text
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
            .peekable();
        if lines.peek().is_none() {
            return Err(format!("{} lists no public key", path.display()));
        }
        lines.try_for_each(|(line, number)| self.add(line).map_err(|why| format!("{}:{number}: {why}", path.display())))
    }

    /// The keys in the nearest `.age-recipients` at or above the folder of `file`. The search ends at the
    /// top of a repository, and passes over a list that another user put there, as anyone can in /tmp.
    pub fn listed_for(file: &Path) -> Result<Self, String> {
        use std::os::unix::fs::MetadataExt;

        let file = std::path::absolute(file).map_err(|error| format!("cannot find {}: {error}", file.display()))?;
        let folder = file.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
        let owner = |path: &Path| path.metadata().ok().map(|metadata| metadata.uid());
        let trusted = [Some(rustix::process::geteuid().as_raw()), owner(&folder)];
        let mut recipients = Self::default();
        for folder in folder.ancestors() {
            let list = folder.join(LIST_FILE);
            if list.is_file() && trusted.contains(&owner(&list)) {
                recipients.add_file(&list)?;
            }
            if !recipients.is_empty() || folder.join(".git").exists() {
                break;
            }
        }
        Ok(recipients)
    }

    /// Who can read the file with this header, given the public key that opened it.
    pub(super) fn of_file(stanzas: &[Stanza], opened_by: &str) -> Result<Self, String> {
        let mut recipients = Self::default();
        let readers = stanzas.iter().filter(|stanza| !stanza.tag.ends_with("-grease")).count();
        match stanzas.iter().find(|stanza| stanza.tag == STANZA) {
            Some(list) if list.args == [STANZA_VERSION] => {
                String::from_utf8_lossy(&list.body).lines().try_for_each(|key| recipients.add(key))?;
            }
            Some(_) => return Err("a later version of deploy wrote its list of recipients".to_owned()),
            None if readers == 1 => recipients.add(opened_by)?,
            None => return Err(format!("it has {readers} recipients and does not say who they are")),
        }
        Ok(recipients)
    }
}

impl age::Recipient for Recipients {
    fn wrap_file_key(&self, file_key: &FileKey) -> Result<(Vec<Stanza>, HashSet<String>), EncryptError> {
        let (mut stanzas, mut common) = (Vec::new(), None);
        for key in &self.0 {
            let (wrapped, labels) = parse(key).map_err(std::io::Error::other)?.wrap_file_key(file_key)?;
            // Labels keep post-quantum keys apart from ones that would undo their protection.
            if let Some(l_labels) = common.replace(labels.clone()).filter(|earlier| *earlier != labels) {
                return Err(EncryptError::IncompatibleRecipients { l_labels, r_labels: labels });
            }
            stanzas.extend(wrapped);
        }
        let body = self.0.iter().flat_map(|key| key.bytes().chain([b'\n'])).collect();
        stanzas.push(Stanza { tag: STANZA.to_owned(), args: vec![STANZA_VERSION.to_owned()], body });
        Ok((stanzas, common.ok_or(EncryptError::MissingRecipients)?))
    }
}

#[expect(deprecated, reason = "these are the keys that people have, and all that age before 1.3 reads")]
fn parse(key: &str) -> Result<Box<dyn age::Recipient>, String> {
    if let Ok(recipient) = key.parse::<age::x25519::Recipient>() {
        Ok(Box::new(recipient))
    } else if let Ok(recipient) = key.parse::<age::pq::Recipient>() {
        Ok(Box::new(recipient))
    } else if let Ok(recipient) = key.parse::<age::ssh::Recipient>() {
        Ok(Box::new(recipient))
    } else if key.starts_with("AGE-SECRET-KEY-") || key.starts_with("-----BEGIN") {
        Err("this is a private key; give its public key".to_owned())
    } else {
        Err("a recipient is a public key: `age1...`, `ssh-ed25519 ...`, or `ssh-rsa ...` of 2048 bits or more"
            .to_owned())
    }
}

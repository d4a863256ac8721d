//! Files and values that may come from a vault.

use std::path::Path;
use std::rc::Rc;

use bytes::Bytes;

use super::Context;
use crate::ansible::error::Result;
use crate::ansible::python::Object;
use crate::ansible::vault::{Encrypted, is_vault};
use crate::value::{Content, Deferred, surely_quotes_secret};

impl Context {
    /// A file on the controller. A vault is decrypted, which makes the result secret.
    pub fn file_bytes(&self, path: &Path) -> Result<Bytes> {
        let bytes = self.controller().bytes(path)?;
        if !is_vault(&bytes) {
            return Ok(bytes);
        }
        let secret = self.variables().project.vaults.secret("", &bytes);
        let secret = secret.map_err(|closed| closed.at(&format!("{}:1", self.controller().name(path))))?;
        self.note_secret_read();
        Ok(secret.expose().clone())
    }

    /// The same for a file that may be too large to hold.
    pub fn file_content(&self, path: &Path) -> Result<Content> {
        let content = self.controller().content(path)?;
        match self.controller().bytes(path) {
            Ok(bytes) if is_vault(&bytes) => self.file_bytes(path).map(Content::from_bytes),
            _ => Ok(content),
        }
    }

    /// Remembers `object` if `source` was written with `!vault`. A password of digits makes the result secret.
    pub(super) fn note_source(&self, source: &Deferred, object: Object) -> Object {
        if matches!(&object, Object::Int(number) if surely_quotes_secret(number.to_string().as_bytes())) {
            self.note_secret_read();
        }
        if let Object::Str(text) = &object
            && Encrypted::marks(source)
        {
            self.evaluation.vault_values.borrow_mut().push(text.clone());
        }
        object
    }

    /// Whether it is such a value itself, and not equal text or text made from it.
    pub fn is_vault_value(&self, object: &Object) -> bool {
        matches!(object, Object::Str(text) if self.evaluation.vault_values.borrow().iter().any(|it| Rc::ptr_eq(it, text)))
    }
}

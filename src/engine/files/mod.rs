//! A host's files: as read, and as planned changes will leave them.

mod action;
mod cache;
mod diff;
mod excerpt;
mod history;
mod node;
mod overlay;
mod privacy;
mod shown;
mod walk;

pub use action::{PlannedFileAction, foresee};
pub use cache::NodeCache;
pub use diff::{Diffs, unified};
pub use history::SecretHistory;
pub use node::{LARGEST_DIFF, READABLE_BY_OTHERS, SEARCHABLE_BY_OTHERS, below};
pub use overlay::Overlay;
pub use shown::{attributes, or_nil, show};
pub use walk::Files;

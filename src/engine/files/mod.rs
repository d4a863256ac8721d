//! A host's files: as read, and as planned changes will leave them.

mod action;
mod cache;
mod node;
mod overlay;
mod shown;
mod walk;

pub use action::{PlannedFileAction, foresee};
pub use cache::NodeCache;
pub use node::{LARGEST_DIFF, READABLE_BY_OTHERS, below};
pub use overlay::Overlay;
pub use shown::{Diffs, attributes, or_nil, show, unified};
pub use walk::Files;

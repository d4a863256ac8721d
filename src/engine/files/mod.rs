//! A host's files: as read, and as planned changes will leave them.

mod action;
mod cache;
mod comparison;
mod node;
mod overlay;
mod shown;
mod walk;

pub use action::{PlannedFileAction, foresee};
pub use cache::NodeCache;
pub use overlay::{Overlay, below};
pub use shown::{Diffs, LARGEST_DIFF, attributes, show, unified};
pub use walk::Files;

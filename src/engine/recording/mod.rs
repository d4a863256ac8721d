//! The facts that a plan read, kept so that another can be made with no host at hand.

mod format;
mod recorder;
mod replay;

pub use format::Recording;
pub use recorder::Recorder;
pub use replay::Replay;

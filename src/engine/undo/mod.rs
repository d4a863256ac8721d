//! `deploy undo` on one host: putting back the files that its last run changed, and running their handlers.

mod execute;
mod handlers;
mod items;
mod judge;
mod outcome;
mod plan;
mod shown;
mod survey;

pub use execute::execute_undo;
pub use plan::plan_undo;

//! `deploy undo` on one host: putting back the files that its last run changed.

mod items;
mod judge;
mod passes;
mod shown;
mod survey;

pub use passes::{UndoPlan, execute_undo, plan_undo};

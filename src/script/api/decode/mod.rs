//! Lua tables to the model. A field that is unknown, or of the wrong type, is refused by name.

mod call;
mod change;
mod command;
mod fact;
mod fields;
mod file_action;
mod layer;
mod recheck;
mod request;
mod resource;

pub use call::{LuaStep, call, step};
pub use change::{CHANGE_FIELDS, change, shown_change};
pub use command::command;
pub use fact::lookup;
pub use fields::{Fields, decoded, listed};
pub use file_action::file_action_fields;
pub use layer::{LuaSettings, host_settings, layer};
pub use recheck::{finding, recheck};
pub use request::request;
pub use resource::resource;

//! Python's objects, as far as a template can tell.

mod arguments;
pub mod classes;
mod containers;
pub mod format;
pub mod glob;
pub mod ini;
mod literals;
pub mod methods;
pub mod numbers;
mod object;
pub mod operators;
pub mod re;
mod set;
pub mod sorting;
pub mod strings;
mod text;
pub mod time;

pub use arguments::Arguments;
pub use containers::{Dict, List, Slot};
pub use object::{Foreign, Object};
pub use set::Set;
pub use text::{check_size, float_text};

pub const LARGEST_TEXT: usize = 64 << 20;
pub const MOST_ITEMS: usize = 2_000_000;
/// Of a value that is printed, compared or copied. One that holds itself comes to it.
pub const DEEPEST_VALUE: usize = 100;

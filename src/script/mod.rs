//! The Lua state and what scripts see in it.

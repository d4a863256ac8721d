//! A count of the controller's work that is the same on any machine and under any load, for `-vv` and the growth
//! tests. Its unit is one Lua instruction, and what Rust does for the size of a value is weighed against that.

use std::sync::atomic::{AtomicU64, Ordering};

const STEPS_PER_VALUE: usize = 8;
const BYTES_PER_STEP: usize = 64;

static STEPS: AtomicU64 = AtomicU64::new(0);

/// For Lua's instructions, and for entries that a loop passes over.
pub fn count_steps(steps: usize) {
    STEPS.fetch_add(steps as u64, Ordering::Relaxed);
}

/// For one value that passes between Rust and Lua, with the size of its text.
pub fn count_value(bytes: usize) {
    count_steps(STEPS_PER_VALUE + bytes / BYTES_PER_STEP);
}

/// For the lines of a text, where each is made a value or compared.
pub fn count_lines(lines: usize) {
    count_steps(lines * STEPS_PER_VALUE);
}

/// For text that is copied, searched or hashed whole.
pub fn count_bytes(bytes: usize) {
    count_steps(bytes / BYTES_PER_STEP);
}

pub fn steps() -> u64 {
    STEPS.load(Ordering::Relaxed)
}

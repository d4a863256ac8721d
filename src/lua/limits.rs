//! Stops a script that loops or allocates for ever. Once a limit is passed it stays passed, so
//! `pcall` cannot carry on from it.

use std::time::{Duration, Instant};

use mlua::thread::{ThreadEvent, ThreadTriggers};
use mlua::{Error, HookTriggers, Lua, Result, Value, VmState};

use super::stack::caller;
use crate::source::Source;

const MOST_MEMORY: usize = 128 << 20;
/// For what grows between checks. The allocator's refusal has no line of its own; see `note_growth`.
const ALLOCATOR_LIMIT: usize = 320 << 20;
const MUCH_MEMORY: usize = 16 << 20;
const MOST_INSTRUCTIONS: u64 = 500_000_000;
const INSTRUCTIONS_PER_CHECK: u32 = 1_000;
/// For loops whose few instructions are slow, such as joining ever longer text.
const LONGEST_STRETCH: Duration = Duration::from_secs(8);
/// A longer gap between two checks is a suspended process, not work.
const LONGEST_GAP: Duration = Duration::from_secs(3);

#[derive(Default)]
struct Usage {
    instructions: u64,
    /// Time in Lua since the engine last gave the script its turn. None while it is not timed.
    stretch: Option<Stretch>,
    passed: Option<String>,
    /// Where the script was at the last collection that left much memory in use.
    growing_at: Option<Source>,
}

#[derive(Default)]
struct Stretch {
    spent: Duration,
    checked: Option<Instant>,
}

pub fn install(lua: &Lua) -> Result<()> {
    lua.set_memory_limit(ALLOCATOR_LIMIT)?;
    lua.set_app_data(Usage { stretch: Some(Stretch::default()), ..Usage::default() });
    lua.set_thread_event_callback(ThreadTriggers::ON_RESUME | ThreadTriggers::ON_YIELD, |lua, event| {
        set_stretch(lua, matches!(event, ThreadEvent::Resume(_)).then(Stretch::default));
        Ok(())
    });
    lua.set_global_hook(HookTriggers::new().every_nth_instruction(INSTRUCTIONS_PER_CHECK), |lua, _| {
        with_usage(lua, |usage| usage.instructions += u64::from(INSTRUCTIONS_PER_CHECK));
        check(lua).map(|()| VmState::Continue)
    })
}

/// Puts a direct call into Lua under the time limit. Resuming a thread does so by itself.
pub fn timed<T>(lua: &Lua, call: impl FnOnce() -> T) -> T {
    set_stretch(lua, Some(Stretch::default()));
    let result = call();
    set_stretch(lua, None);
    result
}

/// Waiting for the controller's programs and files is not time in Lua.
pub fn untimed<T>(lua: &Lua, wait: impl FnOnce() -> T) -> T {
    let result = wait();
    with_usage(lua, |usage| usage.stretch.as_mut().map(|stretch| stretch.checked = None));
    result
}

/// Raises if a limit is passed. Work that runs long outside the VM calls this as it goes.
pub fn check(lua: &Lua) -> Result<()> {
    make_room(lua, 0)
}

/// As `check`, with `bytes` more in use.
pub fn make_room(lua: &Lua, bytes: usize) -> Result<()> {
    still_within(lua)?;
    let fits = || lua.used_memory().saturating_add(bytes) <= MOST_MEMORY;
    if !fits() {
        lua.gc_collect()?;
        if !fits() {
            return Err(pass(lua, &out_of_memory()));
        }
    }
    if with_usage(lua, Usage::is_out_of_time) == Some(true) {
        return Err(pass(lua, "the script ran too long; look for a loop or a text pattern that never ends"));
    }
    Ok(())
}

/// Called after each collection. Text that doubles is refused by the allocator before the next check.
pub fn note_growth(lua: &Lua, (): ()) -> Result<()> {
    if let Some(source) = (lua.used_memory() > MUCH_MEMORY).then(|| caller(lua)).flatten() {
        with_usage(lua, |usage| usage.growing_at = Some(source));
    }
    Ok(())
}

/// The line to blame, if `error` is the allocator's refusal.
pub fn line_of_growth(lua: &Lua, error: &Error) -> Option<Source> {
    with_usage(lua, |usage| usage.growing_at.clone().filter(|_| matches!(error, Error::MemoryError(_)))).flatten()
}

/// Raises again if the error that a script has just caught is a limit.
pub fn rethrow(lua: &Lua, caught: Value) -> Result<()> {
    still_within(lua)?;
    let refused = match &caught {
        Value::String(message) => *message == "not enough memory",
        Value::Error(error) => error.chain().any(|cause| matches!(cause.downcast_ref(), Some(Error::MemoryError(_)))),
        _ => false,
    };
    if refused { Err(pass(lua, &out_of_memory())) } else { Ok(()) }
}

pub fn is_passed(lua: &Lua) -> bool {
    still_within(lua).is_err()
}

pub fn out_of_memory() -> String {
    format!(
        "the script needs more than {} MB of memory; look for a table or text that grows for ever",
        MOST_MEMORY >> 20
    )
}

impl Usage {
    fn is_out_of_time(&mut self) -> bool {
        let spent = self.stretch.as_mut().map_or(Duration::ZERO, |stretch| {
            let now = Instant::now();
            if let Some(before) = stretch.checked.replace(now) {
                stretch.spent += (now - before).min(LONGEST_GAP);
            }
            stretch.spent
        });
        spent > LONGEST_STRETCH || self.instructions > MOST_INSTRUCTIONS
    }
}

fn still_within(lua: &Lua) -> Result<()> {
    with_usage(lua, |usage| usage.passed.clone()).flatten().map_or(Ok(()), |message| Err(Error::runtime(message)))
}

fn pass(lua: &Lua, why: &str) -> Error {
    let message = caller(lua).map_or_else(|| why.to_owned(), |source| format!("{source}: {why}"));
    with_usage(lua, |usage| usage.passed = Some(message.clone()));
    Error::runtime(message)
}

fn set_stretch(lua: &Lua, stretch: Option<Stretch>) {
    with_usage(lua, |usage| usage.stretch = stretch);
}

fn with_usage<T>(lua: &Lua, action: impl FnOnce(&mut Usage) -> T) -> Option<T> {
    lua.app_data_mut::<Usage>().map(|mut usage| action(&mut usage))
}

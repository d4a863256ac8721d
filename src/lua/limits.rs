//! Stops a script that loops or allocates for ever. Once a limit is passed it stays passed, so
//! `pcall` cannot carry on from it. Each check charges what was used since the last one to whoever
//! is running: the script, or a built-in operation, whose work grows with its files and has far wider limits.

use std::time::Duration;

use mlua::thread::{ThreadEvent, ThreadTriggers};
use mlua::{Error, Function, HookTriggers, Lua, Result, Value, VmState};
use rustix::time::{ClockId, clock_gettime};

use super::allowance;
use super::stack::{caller, has_user_frame_above};
use crate::source::Source;
use crate::work;

const MOST_MEMORY: usize = 128 << 20;
const MOST_MEMORY_IN_ALL: usize = 2 << 30;
/// Between checks the allocator lets the memory double, as a table's does, and grow by this much. Its refusal has
/// no line of its own; see `note_growth`.
const GROWTH_BETWEEN_CHECKS: usize = 192 << 20;
const MUCH_MEMORY: usize = 16 << 20;
const MOST_INSTRUCTIONS: u64 = 500_000_000;
const INSTRUCTIONS_PER_CHECK: u32 = 1_000;
/// Finding out who is running takes a walk down the stack, so this many light checks go by the last answer.
const CHECKS_PER_WALK: u32 = 16;
/// A check is light if no more than this has been used since the last.
const LIGHT_USE: (Duration, usize) = (Duration::from_micros(200), 32 << 10);
/// For loops whose few instructions are slow, such as joining ever longer text.
const LONGEST_STRETCH: Duration = Duration::from_secs(8);
const LONGEST_BUILT_IN_STRETCH: Duration = Duration::from_secs(600);

#[derive(Default)]
struct Usage {
    instructions: u64,
    /// None while Lua is not timed.
    stretch: Option<Stretch>,
    /// What was in use at the last check, and the part of it that is not the script's.
    memory: usize,
    built_in_memory: usize,
    passed: Option<String>,
    /// Where the script was at the last collection that left much memory in use.
    growing_at: Option<Source>,
}

/// Processor time in Lua since the engine last gave it a turn. One thread runs it from start to end.
#[derive(Default)]
struct Stretch {
    script: Duration,
    built_in: Duration,
    /// The thread's clock at the last check.
    checked: Option<Duration>,
    /// Whether the last walk found the script running, and how many more checks may go by that.
    is_script: bool,
    checks_left: u32,
}

/// The function through which a script calls an operation.
struct OperationEntry(Function);

pub fn install(lua: &Lua) -> Result<()> {
    lua.set_app_data(Usage::default());
    start_stretch(lua);
    lua.set_thread_event_callback(ThreadTriggers::ON_RESUME | ThreadTriggers::ON_YIELD, |lua, event| {
        if matches!(event, ThreadEvent::Resume(_)) {
            start_stretch(lua);
        } else {
            end_stretch(lua, None);
        }
        Ok(())
    });
    lua.set_global_hook(HookTriggers::new().every_nth_instruction(INSTRUCTIONS_PER_CHECK), |lua, _| {
        work::count_steps(INSTRUCTIONS_PER_CHECK as usize);
        charge(lua, INSTRUCTIONS_PER_CHECK, 0).map(|()| VmState::Continue)
    })
}

/// For the clean-up after a script has stopped. Nothing that the script has used, or still holds, counts from here on.
pub fn renew(lua: &Lua) -> Result<()> {
    lua.set_app_data(Usage::default());
    lua.gc_collect()?;
    note_memory(lua, false);
    allowance::renew(lua);
    Ok(())
}

/// What `function` does is not charged to the script that calls it, unless it calls a user's function in turn.
/// Something else must limit the number of such calls.
pub fn exempt(lua: &Lua, function: Function) {
    lua.set_app_data(OperationEntry(function));
}

/// Puts a direct call into Lua under the time limit. Resuming a thread does so by itself.
pub fn timed<T>(lua: &Lua, call: impl FnOnce() -> T) -> T {
    let outer = start_stretch(lua);
    let result = call();
    end_stretch(lua, outer);
    result
}

/// Reading and hashing the controller's files is not time in Lua.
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
    charge(lua, 0, bytes)
}

fn charge(lua: &Lua, instructions: u32, bytes: usize) -> Result<()> {
    still_within(lua)?;
    let spent = with_usage(lua, Usage::lap).unwrap_or_default();
    let is_script = is_script_running(lua, spent, bytes);
    let lacks_memory = || {
        note_memory(lua, is_script);
        with_usage(lua, |usage| usage.lacks_memory(is_script, bytes)).flatten()
    };
    if lacks_memory().is_some() {
        lua.gc_collect()?;
        if let Some(why) = lacks_memory() {
            return Err(pass(lua, &why));
        }
    }
    let excess = with_usage(lua, |usage| usage.spend(is_script, instructions, spent));
    excess.flatten().map_or(Ok(()), |why| Err(pass(lua, why)))
}

fn is_script_running(lua: &Lua, spent: Duration, bytes: usize) -> bool {
    let memory = lua.used_memory().saturating_add(bytes);
    let known = with_usage(lua, |usage| {
        let is_light = spent <= LIGHT_USE.0 && memory.abs_diff(usage.memory) <= LIGHT_USE.1;
        let stretch = usage.stretch.as_mut().filter(|_| is_light)?;
        stretch.checks_left = stretch.checks_left.checked_sub(1)?;
        Some(stretch.is_script)
    });
    known.flatten().unwrap_or_else(|| {
        let entry = lua.app_data_ref::<OperationEntry>().map(|entry| entry.0.to_pointer());
        let is_script = has_user_frame_above(lua, entry);
        with_usage(lua, |usage| {
            usage
                .stretch
                .as_mut()
                .map(|stretch| (stretch.is_script, stretch.checks_left) = (is_script, CHECKS_PER_WALK))
        });
        is_script
    })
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
    /// The message, if `bytes` more would pass a limit.
    fn lacks_memory(&self, is_script: bool, bytes: usize) -> Option<String> {
        let needed = self.memory.saturating_add(bytes);
        if is_script && needed - self.built_in_memory > MOST_MEMORY {
            return Some(out_of_memory());
        }
        (needed > MOST_MEMORY_IN_ALL)
            .then(|| format!("the script and its operations need more than {} GB of memory", MOST_MEMORY_IN_ALL >> 30))
    }

    /// The time since the last check.
    fn lap(&mut self) -> Duration {
        let now = Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        now.saturating_sub(self.stretch.as_mut().and_then(|stretch| stretch.checked.replace(now)).unwrap_or(now))
    }

    /// The message, if this passes a limit.
    fn spend(&mut self, is_script: bool, instructions: u32, spent: Duration) -> Option<&'static str> {
        self.instructions += if is_script { u64::from(instructions) } else { 0 };
        let mut untimed = Stretch::default();
        let stretch = self.stretch.as_mut().unwrap_or(&mut untimed);
        *if is_script { &mut stretch.script } else { &mut stretch.built_in } += spent;
        if stretch.script > LONGEST_STRETCH || self.instructions > MOST_INSTRUCTIONS {
            return Some("the script ran too long; look for a loop or a text pattern that never ends");
        }
        (stretch.built_in > LONGEST_BUILT_IN_STRETCH)
            .then_some("an operation took more than ten minutes of processor time; give it a smaller file")
    }
}

/// Books the change in memory since the last call, and moves the allocator's limit along.
fn note_memory(lua: &Lua, is_script: bool) {
    let now = lua.used_memory();
    with_usage(lua, |usage| {
        let before = std::mem::replace(&mut usage.memory, now);
        let built_in = usage.built_in_memory;
        usage.built_in_memory = if is_script { built_in.min(now) } else { (built_in + now).saturating_sub(before) };
    });
    // It fails only for a state that mlua did not make.
    let _ = lua.set_memory_limit(now.saturating_mul(2).min(MOST_MEMORY_IN_ALL) + GROWTH_BETWEEN_CHECKS);
}

fn still_within(lua: &Lua) -> Result<()> {
    with_usage(lua, |usage| usage.passed.clone()).flatten().map_or(Ok(()), |message| Err(Error::runtime(message)))
}

fn pass(lua: &Lua, why: &str) -> Error {
    let message = caller(lua).map_or_else(|| why.to_owned(), |source| format!("{source}: {why}"));
    with_usage(lua, |usage| usage.passed = Some(message.clone()));
    Error::runtime(message)
}

/// Gives the stretch that this one interrupts. What the engine has put in Lua's memory meanwhile is not the script's.
fn start_stretch(lua: &Lua) -> Option<Stretch> {
    note_memory(lua, false);
    with_usage(lua, |usage| usage.stretch.replace(Stretch::default())).flatten()
}

fn end_stretch(lua: &Lua, outer: Option<Stretch>) {
    note_memory(lua, true);
    with_usage(lua, |usage| usage.stretch = outer.map(|outer| Stretch { checked: None, ..outer }));
}

fn with_usage<T>(lua: &Lua, action: impl FnOnce(&mut Usage) -> T) -> Option<T> {
    lua.app_data_mut::<Usage>().map(|mut usage| action(&mut usage))
}

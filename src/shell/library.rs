//! The shell functions that requests call. Each file goes to a shell when it is first needed.

use std::sync::LazyLock;

use super::inspect::LARGEST_CONTENT;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Module {
    Core,
    Flush,
    Inspect,
    Run,
    Claim,
    Work,
    Place,
    Heartbeat,
    State,
    Lock,
    Unlock,
    Keeper,
    History,
    Logout,
    Apart,
    Job,
    Runner,
    Journal,
    Inherit,
    Files,
    Write,
    Bulk,
    Prepared,
    Revive,
    Firewall,
    Guard,
    PastGuards,
    Watchdog,
    SecretFiles,
}

/// In the order of `Module`.
const SOURCES: &[&str] = &[
    include_str!("sh/core.sh"),
    include_str!("sh/flush.sh"),
    include_str!("sh/inspect.sh"),
    include_str!("sh/run.sh"),
    include_str!("sh/claim.sh"),
    include_str!("sh/work.sh"),
    include_str!("sh/place.sh"),
    include_str!("sh/heartbeat.sh"),
    include_str!("sh/state.sh"),
    include_str!("sh/lock.sh"),
    include_str!("sh/unlock.sh"),
    include_str!("sh/keeper.sh"),
    include_str!("sh/history.sh"),
    include_str!("sh/logout.sh"),
    include_str!("sh/apart.sh"),
    include_str!("sh/job.sh"),
    include_str!("sh/runner.sh"),
    include_str!("sh/journal.sh"),
    include_str!("sh/inherit.sh"),
    include_str!("sh/files.sh"),
    include_str!("sh/write.sh"),
    include_str!("sh/bulk.sh"),
    include_str!("sh/prepared.sh"),
    include_str!("sh/revive.sh"),
    include_str!("sh/firewall.sh"),
    include_str!("sh/guard.sh"),
    include_str!("sh/past_guards.sh"),
    include_str!("sh/watchdog.sh"),
    include_str!("sh/secret_files.sh"),
];

/// bash reads its input a byte at a time, so comments and indentation stay here.
static COMPACT: LazyLock<Vec<String>> = LazyLock::new(|| {
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with('#');
    SOURCES
        .iter()
        .map(|source| source.lines().map(str::trim_start).filter(is_code).collect::<Vec<_>>().join("\n"))
        .collect()
});

impl Module {
    fn needs(self) -> &'static [Self] {
        match self {
            Self::Core => &[],
            Self::Flush | Self::Inspect | Self::Claim | Self::Inherit => &[Self::Core],
            Self::Run | Self::Place => &[Self::Flush],
            Self::Work => &[Self::Claim, Self::Run],
            Self::Heartbeat => &[Self::Claim, Self::Place],
            Self::State | Self::Lock => &[Self::Heartbeat],
            Self::Unlock => &[Self::Lock],
            Self::History => &[Self::Claim, Self::Place],
            Self::Keeper => &[Self::State],
            Self::Logout => &[Self::Core],
            Self::Apart => &[Self::Logout, Self::Run],
            Self::Job => &[Self::State, Self::Apart],
            Self::Runner => &[Self::Claim, Self::Run],
            Self::SecretFiles => &[Self::Place],
            Self::Journal => &[Self::Place, Self::Inherit],
            Self::Files => &[Self::Heartbeat, Self::Journal],
            Self::Write => &[Self::Files],
            Self::Bulk | Self::Prepared => &[Self::Write],
            Self::Revive => &[Self::Run],
            Self::Firewall => &[Self::Core],
            Self::PastGuards => &[Self::Guard],
            Self::Guard => &[Self::State, Self::Revive, Self::Files, Self::Apart],
            Self::Watchdog => &[Self::Write, Self::Revive, Self::Firewall],
        }
    }
}

/// The modules that one shell has.
#[derive(Default)]
pub struct Loaded(Vec<Module>);

impl Loaded {
    /// Appends to `script` whatever the shell lacks of `module`.
    pub fn load(&mut self, module: Module, script: &mut Vec<u8>) {
        if self.0.contains(&module) {
            return;
        }
        self.0.push(module);
        for need in module.needs() {
            self.load(*need, script);
        }
        script.extend(format!("{{\n{}\n}}\n", COMPACT[module as usize]).bytes());
        if module == Module::Core {
            script.extend(format!("_largest={}\n", LARGEST_CONTENT + 1).bytes());
        }
    }
}

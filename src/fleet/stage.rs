//! A stage's options: who goes in which batch, and when to stop.

use crate::model::Stage;
use crate::text::count;
use crate::value::Value;

/// A number of hosts, or a share of the stage's.
#[derive(Clone, Copy)]
enum Amount {
    Hosts(usize),
    Percent(usize),
}

impl Amount {
    fn parse(value: &Value) -> Option<Self> {
        match value.as_str().map(str::trim) {
            Some(text) => {
                text.strip_suffix('%')?.trim().parse().ok().filter(|percent| *percent <= 100).map(Self::Percent)
            }
            None => value.as_int()?.try_into().ok().map(Self::Hosts),
        }
    }

    fn of(self, total: usize) -> usize {
        match self {
            Self::Hosts(count) => count,
            Self::Percent(percent) => total * percent / 100,
        }
    }
}

/// How a stage's hosts have fared so far.
#[derive(Default)]
pub struct Tally {
    /// Those that came to the stage.
    pub total: usize,
    /// Those that were unreachable, or failed above it.
    pub absent: usize,
    pub failed: usize,
    /// A host for which the stage had no operation is not counted.
    pub succeeded: usize,
}

pub struct Rollout {
    serial: Vec<Amount>,
    max_fail: Option<Amount>,
}

impl Rollout {
    pub fn parse(stage: &Stage) -> Result<Self, String> {
        let sizes = stage.serial.items().iter().map(|size| Amount::parse(size).filter(|size| size.of(100) > 0));
        let serial = sizes.collect::<Option<Vec<_>>>().filter(|sizes| !sizes.is_empty() || stage.serial.is_nil());
        let serial = serial.ok_or_else(|| {
            format!("`serial` takes batch sizes such as 1, \"25%\" or {{ 1, \"25%\" }}, each above 0 and at most 100%, not {}", stage.serial)
        })?;
        let max_fail = Some(&stage.max_fail).filter(|limit| !limit.is_nil());
        let max_fail = max_fail.map(|limit| {
            Amount::parse(limit).ok_or_else(|| {
                format!("`max_fail` takes a number of hosts, 0 or more, or a share such as \"10%\", not {limit}")
            })
        });
        Ok(Self { serial, max_fail: max_fail.transpose()? })
    }

    /// The size of batch `number`, from 0. The last size repeats.
    pub fn batch(&self, number: usize, total: usize) -> usize {
        self.serial.get(number).or(self.serial.last()).map_or(total, |size| size.of(total)).max(1)
    }

    pub fn has_limit(&self) -> bool {
        self.max_fail.is_some()
    }

    /// Why the run must not go on after a batch, or after a stage to which no host came.
    pub fn reason_to_stop(&self, tally: &Tally) -> Option<String> {
        let (failed, total, what) = match tally.total {
            0 => (tally.absent, tally.absent, "could not come to it"),
            total => (tally.failed, total, "failed"),
        };
        let (allowed, rule) = match self.max_fail {
            Some(limit) => (limit.of(total), "more than `max_fail`"),
            None if tally.succeeded == 0 => (0, "none succeeded, and it has no `max_fail`"),
            None if self.serial.is_empty() => return None,
            None => (0, "and it has no `max_fail`"),
        };
        (failed > allowed).then(|| format!("{} {what}, {rule}", count(failed, "host")))
    }
}

/// Why two hosts' stages cannot be run together. A plan that stopped short may lack the later ones.
pub fn difference(one: (&str, &[Stage], bool), other: (&str, &[Stage], bool)) -> Option<String> {
    let advice = "all hosts must declare the same stages; use the stage's `hosts` to leave some out";
    if let Some((own, theirs)) = one.1.iter().zip(other.1).find(|(a, b)| !a.is_same(b)) {
        let what = if own.name == theirs.name {
            "other options".to_owned()
        } else {
            format!("\"{}\" ({})", theirs.name, theirs.source)
        };
        return Some(format!(
            "{}: {} declares the stage \"{}\" where {} has {what}; {advice}",
            own.source, one.0, own.name, other.0
        ));
    }
    let (longer, shorter) = if one.1.len() > other.1.len() { (one, other) } else { (other, one) };
    let extra = longer.1.get(shorter.1.len()).filter(|_| shorter.2)?;
    Some(format!(
        "{}: {} declares the stage \"{}\" and {} does not; {advice}",
        extra.source, longer.0, extra.name, shorter.0
    ))
}

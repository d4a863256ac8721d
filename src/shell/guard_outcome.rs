//! What a watchdog did when it reverted a block, in words.

use super::answer::Answer;

/// `answer` is that of `_print_outcome`, or of a call that did not get so far.
pub fn describe(answer: &Answer, has_revert: bool) -> String {
    let Some(part) = answer.stdout.iter().find(|part| part.tag.starts_with("result")) else {
        return format!("the host did not revert it: {}", answer.complaint());
    };
    let report = String::from_utf8_lossy(&part.bytes);
    let named = |kind: &str| {
        let mut names = Vec::new();
        for name in report.lines().filter_map(|line| line.strip_prefix(kind)?.strip_prefix(' ')) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names.join(", ")
    };
    let said = Some(answer.complaint()).filter(|said| !said.is_empty()).map_or(String::new(), |it| format!(": {it}"));
    let kept = answer.stdout.iter().find_map(|part| Some((part.tag.strip_prefix("unrestored ")?, &part.bytes)));
    let files = if kept.is_some() { "the host restored only some of the block's files" } else { RESTORED };
    let mut clauses = vec![match answer.tagged("result").unwrap_or_default() {
        _ if report.lines().any(|line| line == "withheld") => {
            format!("{files}, but did not run `revert`, which is not stored if it has `_env`; run it yourself")
        }
        "0" if has_revert => format!("{files} and ran `revert`"),
        "0" => files.to_owned(),
        code if code.ends_with("late") => format!("{files}, but `revert` took too long and was ended{said}"),
        code => format!("{files}, but `revert` exited with {code}{said}"),
    }];
    for (kind, before, after) in CLAUSES {
        let names = named(kind);
        if !names.is_empty() {
            clauses.push(format!("{before}{names}{after}"));
        }
    }
    if let Some((folder, complaints)) = kept {
        clauses.extend(String::from_utf8_lossy(complaints).lines().filter(|line| !line.is_empty()).map(str::to_owned));
        clauses.push(format!("the old files are in {folder}"));
    }
    clauses.join("; ")
}

const RESTORED: &str = "the host restored the block's files";

/// The first word of a line of the watchdog's report, and the words around the names that follow it.
const CLAUSES: [(&str, &str, &str); 10] = [
    ("taken", "it took back ", ""),
    ("rules", "it put back the rules of ", ""),
    ("started", "it started ", " again"),
    ("restarted", "it restarted ", ""),
    ("reloaded", "it reloaded ", ""),
    ("untaken", "it could not take back ", ""),
    ("norules", "it could not put back the rules of ", ""),
    ("down", "it could not bring back ", ""),
    ("stale", "", " may still have the block's settings"),
    ("left", "it left ", ", which changed after the block"),
];

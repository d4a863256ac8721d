//! A fact's command as shell text, and how that text says what it lacks.

use std::os::unix::ffi::OsStrExt;

use super::{Command, Output, Request, quote};

/// Printed, with an exit code that tools do not use, when a precondition is lacking.
const LACKING: &str = "deploy-lacks:";
const LACKING_CODE: i32 = 199;

/// It uses builtins only, so that no variable or input is in a process list.
pub fn read_request(command: &Command, tools: &[String], is_users: bool, facts: String) -> Request {
    let or_lacks = |what: String| {
        let said = quote(format!("{LACKING}{what}").as_bytes());
        [b" || { echo ", &*said, format!("; exit {LACKING_CODE}; }}\n").as_bytes()].concat()
    };
    let mut script = Vec::new();
    for (name, value) in &command.env {
        script.extend([b"export ", name.as_bytes(), b"=", &quote(value), b"\n"].concat());
    }
    if let Some(folder) = &command.chdir {
        let place = match folder.strip_prefix("~") {
            Ok(rest) => [b"\"$HOME\"/", &*quote(rest.as_os_str().as_bytes())].concat(),
            Err(_) => quote(folder.as_os_str().as_bytes()),
        };
        let lacks = or_lacks(format!("the folder {} cannot be entered", folder.display()));
        script.extend([b"cd -- ", &*place, b" 2>/dev/null", &lacks].concat());
    }
    for tool in tools {
        let lacks = or_lacks(format!("{tool} is not installed"));
        script.extend([b"command -v ", &*quote(tool.as_bytes()), b" >/dev/null", &lacks].concat());
    }
    match &command.stdin {
        Some(input) => {
            script.extend([b"printf %s ", &*quote(input), b" | {\n", &command.body.script(), b"\n}"].concat())
        }
        None => script.extend(command.body.script()),
    }
    Request::Read { script, is_users, timeout: command.timeout, facts }
}

/// The precondition for which the command did not run.
pub fn lacking(output: &Output) -> Option<String> {
    let what = output.stdout.strip_prefix(LACKING.as_bytes()).filter(|_| output.exit_code == LACKING_CODE)?;
    Some(String::from_utf8_lossy(what).trim_end().to_owned())
}

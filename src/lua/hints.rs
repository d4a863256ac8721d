//! The Lua to write for what people bring from Python, YAML and other languages.

use super::errors::line_of;
use super::helpers::regex::compile;
use super::lexer::code_only;

/// Patterns for a line without its strings and comments. The first that matches gives the advice.
const SYNTAX: &[(&str, &str)] = &[
    ("[\u{201C}\u{201D}\u{2018}\u{2019}]", "this line has a curly quote; write a straight \" or '"),
    ("[\u{A0}\u{202F}\u{2007}]", "this line has a non-breaking space; type an ordinary space in its place"),
    ("[\u{200B}-\u{200F}\u{2060}\u{FEFF}]", "this line has an invisible character; type the line again"),
    (r"^\s*(#|//|/\*)|\s#\s", "a comment starts with `--`"),
    ("[\u{2013}\u{2014}]", "this line has a typographic dash; write `-`, or `--` for a comment"),
    (
        r"^\s*(import\s+\w|from\s+[\w.]+\s+import\b)",
        "operations are globals and need no import; load your own file with `local web = require \"roles.web\"`",
    ),
    (
        r"^\s*-\s+\w+:(\s|$)",
        "this is YAML; in Lua an operation is `files.directory { path = \"/srv\" }`, and a list is `{ \"a\", \"b\" }`",
    ),
    (r"!==?", "write `~=` for \"not equal\""),
    ("===", "write `==`"),
    ("&&", "write `and` in place of `&&`"),
    (r"\|\|", "write `or` in place of `||`"),
    ("!", "write `not` in place of `!`"),
    (r"^\s*(elif|elsif)\b", "write `elseif condition then`"),
    (r"^\s*def\s+\w", "write `local function name(arguments) ... end`"),
    (r"\blambda\b.*:", "write `function(arguments) return value end`"),
    (r"^\s*for\b.*[:{]\s*$", "write `for _, item in ipairs(list) do ... end`"),
    (r"^\s*while\b.*[:{]\s*$", "write `while condition do ... end`"),
    (
        r"^\s*(if|elseif|else)\b.*:\s*$|^\s*if\s*\(.*\)\s*\{\s*$",
        "write `if condition then ... else ... end`, with no colon or braces",
    ),
    (r"^\s*(try|except\b.*|finally):\s*$", "write `try(function() ... end, { rescue = function() ... end })`"),
    (r"^\s*continue\s*$", "Lua has no `continue`; put the rest of the loop under an `if`"),
    (r"\bis\s+(not\s+)?(None|nil)\b", "write `value == nil` or `value ~= nil`"),
    (
        r"^\s*(if|elseif)\b.*\sin\s",
        "Lua has no `in` test; write `host:in_group(\"web\")`, `map[key]` or `text:find(part, 1, true)`",
    ),
    (r"[-+*/.]=|\+\+", "write it out: `count = count + 1`"),
    (r#"""" *"|"" +""#, "text of several lines goes between `[[` and `]]`"),
    (r"(^|[=(,]|\b(in|return))\s*\[[^\]]*(\]\s*([^=\s]|$)|$)", "a list is written with braces: `{ \"a\", \"b\" }`"),
    (r#"(^|[{,])\s*" *"\s*[:=]"#, "a key is written `key = value`, or `[\"other-key\"] = value`"),
    (r"(^|[{,])\s*[A-Za-z_]\w*:(\s|$)", "write `key = value` in place of `key: value`"),
    (r"^\s*(if|elseif|while)\b[^{]*[^=~<>]=[^=]", "write `==` to compare"),
    (r"\w\(\s*([^{}()]*,\s*)?\w+\s*=[^=]", "named arguments go in braces: `files.directory { path = \"/srv\" }`"),
    (r"(^|[{,])\s*\w+(-\w+)+\s*=[^=]", "a key with a dash is written `[\"other-key\"] = value`"),
    (r"\b0o[0-7]+", "Lua has no octal; write a mode as text: `mode = \"644\"`"),
];

/// Patterns for Lua's own message, for when the line gives no hint.
const SYNTAX_MESSAGES: &[(&str, &str)] = &[
    (r"^'\)' expected.* near '='", "named arguments go in braces: `files.directory { path = \"/srv\" }`"),
    ("^invalid escape sequence", r"write a backslash twice, or put the text between `[[` and `]]`: `[[\d+]]`"),
    (r"^'\}' expected", "look for a missing comma or `}` before this"),
    ("^unfinished string", "close the quote; text of several lines goes between `[[` and `]]`"),
    ("^'end' expected", "each `if`, `for` and `function` needs its `end`, and \"else if\" is written `elseif`"),
];

const RUNTIME_MESSAGES: &[(&str, &str)] = &[
    (r"^attempt to add a '(string' with|\w+' with a 'string')", "join text with `..`, as in `\"port \" .. port`"),
    ("^attempt to mod a 'string'", "fill in text with `(\"port %d\"):format(port)`"),
    ("^attempt to mul a 'string'", "repeat text with `text:rep(count)`"),
    (
        r"^attempt to call a table value \(for iterator",
        "write `for _, item in ipairs(list) do`, or `for key, value in pairs(map) do`",
    ),
    (r"^attempt to call a nil value \(\w+ '(append|push)'", "write `table.insert(list, item)`"),
    (r"^attempt to call a nil value \(\w+ '(items|keys|values)'", "write `for key, value in pairs(map) do`"),
    (r"^attempt to call a nil value \(\w+ 'get'", "write `map.key or default`"),
    (r"^attempt to call a nil value \(\w+ 'join'", "write `table.concat(list, \", \")`"),
    (r"^attempt to call a nil value \(\w+ 'split'", "write `regex.split(\",\", text)`"),
    (r"^attempt to call a nil value \(\w+ '(strip|trim)'", "write `text:match(\"^%s*(.-)%s*$\")`"),
    (r"^attempt to call a nil value \(\w+ 'replace'", "write `regex.replace(pattern, text, replacement)`"),
    (r"^attempt to call a nil value \(\w+ '(starts|ends)_?with'", "write `regex.test(\"^web\", text)`"),
    (r"^attempt to (index|concatenate) a nil value \(field '\?'\)", "lists start at 1, and a missing key is nil"),
    (r"^(C )?stack overflow|^error in error handling", "look for a function that calls itself for ever"),
];

const WAITED_IN_CALLBACK: &str = "a fact or a result cannot be read inside a callback such as that of `table.sort` or \
    `gsub`, nor can an operation run there; read the value into a local first";

/// What ends "`name` is not defined".
pub fn for_global(name: &str) -> Option<String> {
    let advice = match name {
        "True" | "TRUE" | "yes" | "on" => "write `true`",
        "False" | "FALSE" | "no" | "off" => "write `false`",
        "None" | "none" | "null" | "NULL" | "undefined" => "write `nil`",
        "len" => "write `#list` or `#text`",
        "str" => "write `tostring(value)`",
        "int" | "float" => "write `tonumber(text)`",
        "range" => "write `for number = 1, 10 do`",
        "enumerate" => "write `for place, item in ipairs(list) do`",
        "sorted" => "write `table.sort(list)`",
        "isinstance" => "write `type(value) == \"string\"`",
        "open" => "write `io.open(path)`",
        "exit" | "raise" => "write `fail(message)`",
        "re" => "write `regex`",
        "f" => "Lua has no f-strings; write `\"port \" .. port` or `(\"port %d\"):format(port)`",
        "inventory_hostname" => "write `host.name`",
        "hostvars" => "write `inventory:host(name).data`",
        "subprocess" => "write `controller.output { \"git\", \"status\" }`",
        "unpack" => "write `table.unpack`",
        "dofile" | "loadfile" | "package" => "load a file with `require \"roles.web\"`",
        "coroutine" => "scripts have no coroutines; hosts already run at the same time",
        "debug" => "write `print(value)`",
        _ => return for_ansible_module(name),
    };
    Some(format!("; {advice}"))
}

/// What ends an error about a name that is a module of Ansible's.
pub fn for_ansible_module(name: &str) -> Option<String> {
    let instead = match name.trim_start_matches("ansible.builtin.") {
        "authorized_key" => "server.user_authorized_keys",
        "blockinfile" => "files.block",
        "command" | "shell" => "server.shell",
        "copy" => "files.put",
        "cron" => "crontab.crontab",
        "fetch" => "files.get",
        "get_url" => "files.download",
        "ini_file" => "files.ini",
        "lineinfile" => "files.line",
        "service" => "server.service",
        "slurp" => "facts.files.content",
        "synchronize" => "files.sync",
        "template" => "files.template",
        "uri" => "http.request",
        "wait_for" => "server.wait",
        _ => return None,
    };
    Some(format!("; Ansible's module of that name is `{instead}` here"))
}

/// What ends "`helper` has no `field`".
pub fn for_field(helper: &str, field: &str) -> Option<String> {
    let instead = match (helper, field) {
        ("json", "dumps" | "dump" | "stringify") => "json.encode(value)",
        ("json", "loads" | "load" | "parse") => "json.decode(text)",
        ("regex", "sub" | "gsub") => "regex.replace(pattern, text, replacement)",
        ("regex", "search") => "regex.match(pattern, text)",
        ("os", "environ") => "os.getenv(name)",
        ("os", "path") => "controller.stat(path)",
        ("os", "system") => "controller.output { \"git\", \"status\" }",
        ("io", "stdout" | "stderr") => "print(message)",
        _ => return None,
    };
    Some(format!("; write `{instead}`"))
}

/// The line to show and what to say. Lua often notices a mistake only at the next line of code.
pub fn explain_syntax(message: &str, source: &str, line: u32) -> (u32, String) {
    let code = code_only(source);
    let above = code.lines().zip(1..line).filter(|(text, _)| !text.trim().is_empty()).last();
    let suspects = above.map(|(_, number)| number).into_iter().chain([line]);
    let mut hints = suspects.filter_map(|number| Some((number, advice(SYNTAX, line_of(&code, number))?)));
    // Past an open quote, what is code and what is text cannot be told.
    match hints.next().filter(|_| !message.starts_with("invalid escape") && !is_plain_open_quote(message, source, line))
    {
        Some((number, hint)) => (number, format!("syntax error: {hint}")),
        None => {
            let message = with_advice(message.trim_start_matches("syntax error "), SYNTAX_MESSAGES);
            (line, format!("syntax error: {message}"))
        }
    }
}

fn is_plain_open_quote(message: &str, source: &str, line: u32) -> bool {
    message.starts_with("unfinished string") && !line_of(source, line).contains(['#', '\u{201C}', '\u{201D}'])
}

/// `line` is the line of the script that raised `message`.
pub fn explain_runtime(message: &str, line: &str) -> String {
    if message.contains("attempt to yield across a C-call boundary")
        || message.contains("attempt to yield from outside")
    {
        return WAITED_IN_CALLBACK.to_owned();
    }
    if message.starts_with("bad argument #1") && message.contains("got no value") && line.contains('.') {
        return format!("{message}; a method is called with a colon, as in `text:upper()`");
    }
    with_advice(message, RUNTIME_MESSAGES)
}

fn with_advice(message: &str, table: &[(&str, &'static str)]) -> String {
    advice(table, message).map_or_else(|| message.to_owned(), |advice| format!("{message}; {advice}"))
}

fn advice(table: &[(&str, &'static str)], text: &str) -> Option<&'static str> {
    let matches = |pattern| compile(pattern).is_ok_and(|regex| regex.is_match(text.as_bytes()));
    table.iter().find(|(pattern, _)| matches(pattern)).map(|(_, advice)| *advice)
}

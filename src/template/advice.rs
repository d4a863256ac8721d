//! What to write in place of what templates have in Ansible and Python, but not here.

/// What ends "`name` is not defined".
pub fn for_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "nil" | "null" => "write `none`",
        "lookup" | "query" | "q" => {
            "read the value in the script, with `os.getenv`, `io.open`, `controller.output` or `secret`, and pass it \
             in `data`; or render with `ansible = true`"
        }
        "now" | "ansible_date_time" => TIME,
        _ => return None,
    })
}

/// What ends "there is no filter `name`". Ansible also writes a filter with its collection in front.
pub fn for_filter(name: &str) -> Option<&'static str> {
    Some(match name.rsplit('.').next().unwrap_or(name) {
        "password_hash" => "call `hash.crypt(password, salt)` in the script, and pass the result in `data`",
        "random" | "shuffle" | "to_uuid" => {
            "for a value that differs by host and is the same in each run, start from `host.name | hash`"
        }
        "vault" | "unvault" => "encrypt the value with `deploy secret`, and pass `secret.file(path)` in `data`",
        "strftime" | "to_datetime" => TIME,
        "json_query" | "extract" | "subelements" => "use `map`, `selectattr` or a loop",
        "checksum" => "write `hash('sha1')`",
        "path_join" => "write `join('/')`",
        "ipaddr" | "ipv4" | "ipv6" | "ipsubnet" | "ipmath" => {
            "`host.get(facts.server.network())` has a host's addresses; compute any other in the script, and pass it in \
             `data`"
        }
        "center" | "wordwrap" | "product" | "zip_longest" | "symmetric_difference" | "human_readable" | "realpath" => {
            "compute the value in the script and pass it in `data`, or render with `ansible = true`"
        }
        _ if name.starts_with("ansible.builtin.") => "leave out `ansible.builtin.`",
        _ => return None,
    })
}

/// A plainer message for some of Jinja's own. It quotes nothing from them, since that may be secret.
pub fn for_detail(detail: &str) -> Option<&'static str> {
    let changes = |method| detail.strip_suffix(method).is_some_and(|start| start.ends_with("has no method named "));
    if ["append", "extend", "update", "pop"].into_iter().any(changes) {
        Some(
            "lists and maps cannot be changed; write `{% set ns = namespace(items=[]) %}`, and then \
             `{% set ns.items = ns.items + [item] %}`, or use `combine`",
        )
    } else if detail.starts_with("tried to use % operator on unsupported types string") {
        Some("fill in text with `'%s:%d' | format(name, port)`")
    } else if detail == "invalid float literal" {
        Some("this text is no number; give a default, as in `int(0)`")
    } else {
        None
    }
}

const TIME: &str = "pass `os.date(format)` in `data`, if the file should change with the time";

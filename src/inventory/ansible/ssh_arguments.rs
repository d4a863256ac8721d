//! `ansible_ssh_common_args` and its relatives, as options of the ssh config.

use std::path::PathBuf;

use crate::inventory::address;

/// The flags of `ssh` that take no value, each with the option that it stands for.
const SWITCHES: &[(char, &str, &str)] = &[
    ('4', "AddressFamily", "inet"),
    ('6', "AddressFamily", "inet6"),
    ('A', "ForwardAgent", "yes"),
    ('a', "ForwardAgent", "no"),
    ('C', "Compression", "yes"),
];
/// These concern only what `ssh` prints, a terminal or X11.
const SWITCHES_WITHOUT_EFFECT: &str = "qvtTx";

const FLAGS_WITH_VALUE: &[(char, &str)] = &[
    ('B', "BindInterface"),
    ('b', "BindAddress"),
    ('c', "Ciphers"),
    ('I', "PKCS11Provider"),
    ('i', "IdentityFile"),
    ('J', "ProxyJump"),
    ('l', "User"),
    ('m', "MACs"),
    ('p', "Port"),
];

/// A run that went on without one of these would not do what the inventory asks.
const NEVER_APPLIED: &[&str] =
    &["dynamicforward", "localcommand", "localforward", "remotecommand", "remoteforward", "sendenv", "tunnel"];

/// In the order of a command line, on which the first value of an option wins.
#[derive(Default)]
pub struct SshArguments {
    pub options: Vec<(String, String)>,
    pub config_file: Option<PathBuf>,
}

impl SshArguments {
    /// Adds the arguments that `key` holds. An error never quotes a value, since a `ProxyCommand` may hold a password.
    pub fn read(&mut self, key: &str, arguments: &str) -> Result<(), String> {
        let refusal = |what: &str| format!("`{key}` holds {what}; remove it");
        let mut words = shlex::split(arguments).ok_or_else(|| refusal("a quote that is not closed"))?.into_iter();
        while let Some(word) = words.next() {
            let flags = word.strip_prefix('-').ok_or_else(|| refusal("a word that is no option of ssh"))?;
            let mut flags = flags.chars();
            while let Some(flag) = flags.next() {
                if let Some((_, keyword, value)) = SWITCHES.iter().find(|switch| switch.0 == flag) {
                    // A flag wins over an option that came before it.
                    self.options.insert(0, ((*keyword).to_owned(), (*value).to_owned()));
                } else if !SWITCHES_WITHOUT_EFFECT.contains(flag) {
                    let attached: String = flags.by_ref().collect();
                    let value = Some(attached).filter(|value| !value.is_empty()).or_else(|| words.next());
                    self.add_flag(flag, value).map_err(|what| refusal(&what))?;
                }
            }
        }
        Ok(())
    }

    fn add_flag(&mut self, flag: char, value: Option<String>) -> Result<(), String> {
        let value = value.ok_or_else(|| format!("`-{flag}` with no value"));
        match (flag, FLAGS_WITH_VALUE.iter().find(|known| known.0 == flag)) {
            ('F', _) => self.config_file = Some(value?.into()),
            ('o', _) => {
                let value = value?;
                let is_separator = |letter: char| letter == '=' || letter.is_whitespace();
                let parts = value.trim().split_once(is_separator);
                let (keyword, value) = parts
                    .filter(|(keyword, _)| keyword.chars().all(|letter| letter.is_ascii_alphanumeric()))
                    .ok_or("a `-o` that is not followed by OPTION=VALUE")?;
                let value = value.trim_start_matches(is_separator);
                if NEVER_APPLIED.contains(&keyword.to_lowercase().as_str()) && !["none", "no"].contains(&value) {
                    return Err(format!("`{keyword}`, which deploy does not apply"));
                }
                self.add(keyword, value);
            }
            (_, Some((_, keyword))) => self.add_word(keyword, &value?),
            (_, None) => return Err(format!("`-{flag}`, which deploy does not apply")),
        }
        Ok(())
    }

    pub fn add(&mut self, keyword: &str, value: &str) {
        self.options.push((keyword.to_owned(), value.to_owned()));
    }

    /// For a value that is one word, whatever spaces it holds.
    pub fn add_word(&mut self, keyword: &str, word: &str) {
        self.add(keyword, &if word.contains(' ') { format!("\"{word}\"") } else { word.to_owned() });
    }

    /// Removes an option, and gives the value that `ssh` would use.
    pub fn take(&mut self, keyword: &str) -> Option<String> {
        let values: Vec<_> = self.options.extract_if(.., |option| option.0.eq_ignore_ascii_case(keyword)).collect();
        values.first().map(|(_, value)| value.trim_matches('"').to_owned())
    }

    /// The jump hosts, unless a `ProxyCommand` comes first that only a shell can run. That one stays.
    pub fn take_jump(&mut self) -> Result<Option<String>, String> {
        let is_proxy = |keyword: &str| ["proxyjump", "proxycommand"].contains(&keyword.to_lowercase().as_str());
        let proxies: Vec<_> = self.options.extract_if(.., |option| is_proxy(&option.0)).collect();
        let Some((keyword, value)) = proxies.into_iter().next() else { return Ok(None) };
        if keyword.eq_ignore_ascii_case("proxyjump") {
            let jump = value.trim_matches('"');
            address::check_jump(jump).map_err(|why| format!("the jump host in its ssh arguments: {why}"))?;
            return Ok(Some(jump.to_owned()));
        }
        // A jump host would be looked up in the `-F` file, which the command's own `ssh` does not read.
        let jump = proxied_through(&value).filter(|_| self.config_file.is_none());
        self.options.extend(jump.is_none().then_some((keyword, value)));
        Ok(jump)
    }
}

/// The bastion in `ssh -W %h:%p bastion`, the older way to write `ProxyJump`. Hosts then share one login to it.
fn proxied_through(command: &str) -> Option<String> {
    let words: Vec<_> = command.split_whitespace().filter(|word| *word != "-q").collect();
    match words[..] {
        ["ssh", "-W", "%h:%p", bastion] | ["ssh", bastion, "-W", "%h:%p"] if address::check_jump(bastion).is_ok() => {
            Some(bastion.to_owned())
        }
        _ => None,
    }
}

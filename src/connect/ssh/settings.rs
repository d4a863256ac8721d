//! How to log in to one host: the inventory's values over those of the ssh config.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use sha1::{Digest, Sha1};

use super::home::Home;
use super::{address, pattern};
use crate::connect::SshTarget;
use crate::value::Secret;

const DEFAULT_KEYS: [&str; 5] =
    ["~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ecdsa_sk", "~/.ssh/id_ed25519", "~/.ssh/id_ed25519_sk"];

/// Settings that only OpenSSH honours, which bear on who is trusted or on the way to the host.
const OPENSSH_ONLY: [&str; 14] = [
    "BindAddress",
    "BindInterface",
    "CheckHostIP",
    "GSSAPIDelegateCredentials",
    "GSSAPIKeyExchange",
    "HostbasedAuthentication",
    "KnownHostsCommand",
    "NoHostAuthenticationForLocalhost",
    "PKCS11Provider",
    "ProxyUseFdpass",
    "RefuseConnection",
    "RekeyLimit",
    "RevokedHostKeys",
    "VerifyHostKeyDNS",
];

pub fn is_openssh_only(keyword: &str) -> bool {
    OPENSSH_ONLY.iter().any(|name| name.eq_ignore_ascii_case(keyword))
}

/// What `ssh -G` printed. A keyword that is missing has OpenSSH's default.
#[derive(Debug, Default)]
pub struct Values(HashMap<Box<str>, Vec<Box<str>>>);

impl Values {
    pub fn parse(text: &str) -> Self {
        let mut values = Self::default();
        for (keyword, value) in text.lines().filter_map(|line| line.split_once(' ')) {
            values.add(keyword, value);
        }
        values
    }

    pub fn add(&mut self, keyword: &str, value: &str) {
        self.0.entry(keyword.to_lowercase().into()).or_default().push(value.into());
    }

    pub fn remove(&mut self, keyword: &str) {
        self.0.remove(keyword);
    }

    fn all(&self, keyword: &str) -> impl Iterator<Item = &str> {
        self.0.get(keyword).into_iter().flatten().map(AsRef::as_ref)
    }

    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.all(keyword).next()
    }
}

#[derive(Clone, Debug)]
pub struct SshSettings {
    /// The name as given, which the config's `Host` lines match.
    pub alias: String,
    pub hostname: String,
    pub user: String,
    pub port: u16,
    pub key: Option<PathBuf>,
    /// For a jump host: the target's `key`, to try after its own.
    pub spare_key: Option<PathBuf>,
    pub password: Option<Secret>,
    pub jump: Option<String>,
    pub options: Vec<(String, String)>,
    pub config_file: Option<PathBuf>,
    proxy_command: Option<String>,
    values: Arc<Values>,
    pub home: Arc<Home>,
}

impl SshSettings {
    pub fn new(target: &SshTarget, values: Arc<Values>, home: Arc<Home>) -> Result<Self, &'static str> {
        let text = |keyword| values.get(keyword).map(str::to_owned);
        let is_set = |value: &String| !value.eq_ignore_ascii_case("none");
        let user = target.user.clone().or_else(|| text("user")).or_else(|| home.user.clone());
        Ok(Self {
            alias: target.host.clone(),
            hostname: text("hostname").unwrap_or_else(|| lower_case(&target.host)),
            user: user
                .ok_or("there is no user to log in as, since this account has no name; set `ssh_user` or $USER")?,
            port: target.port.or_else(|| values.get("port")?.parse().ok()).unwrap_or(22),
            key: target.key.clone(),
            spare_key: None,
            password: target.password.clone(),
            jump: target.jump.clone().or_else(|| text("proxyjump")).filter(is_set),
            options: target.options.clone(),
            config_file: target.config_file.clone(),
            proxy_command: text("proxycommand").filter(|command| target.jump.is_none() && is_set(command)),
            values,
            home,
        })
    }

    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.values.get(keyword)
    }

    pub fn is_on(&self, keyword: &str) -> bool {
        self.get(keyword).is_some() && !self.is_off(keyword)
    }

    pub fn is_off(&self, keyword: &str) -> bool {
        self.get(keyword).is_some_and(|value| ["no", "false", "none", "0 0"].contains(&value))
    }

    /// Whether each list of algorithms allows `name`. Without a list, everything that we offer is allowed, bar SHA-1.
    pub fn allows(&self, keyword: &str, name: &str) -> bool {
        let has = |list: &str| list.split(',').any(|entry| entry == name || pattern::matches(entry, name));
        let (removed, listed): (Vec<_>, Vec<_>) = self.values.all(keyword).partition(|list| list.starts_with('-'));
        let is_listed = if listed.is_empty() { !name.starts_with("ssh-rsa") } else { listed.into_iter().all(has) };
        is_listed && !removed.into_iter().any(|list| has(list.trim_start_matches('-')))
    }

    pub fn number(&self, keyword: &str, default: u32) -> u32 {
        self.get(keyword).and_then(|value| value.parse().ok()).unwrap_or(default)
    }

    pub fn needs_openssh(&self) -> Option<&'static str> {
        OPENSSH_ONLY.into_iter().find(|keyword| self.is_on(&keyword.to_lowercase()))
    }

    pub fn may_ask(&self) -> bool {
        !self.is_on("batchmode") && crate::prompt::available()
    }

    pub fn accepts_new_host_keys(&self) -> bool {
        self.is_off("stricthostkeychecking") || self.get("stricthostkeychecking") == Some("accept-new")
    }

    /// Whether the inventory itself allows this host only the keys on file.
    pub fn has_pinned_keys(&self) -> bool {
        let is_in_inventory = self.options.iter().any(|option| option.0.eq_ignore_ascii_case("stricthostkeychecking"));
        is_in_inventory && matches!(self.get("stricthostkeychecking"), Some("yes" | "true"))
    }

    /// What `SetEnv` gives each command.
    pub fn variables(&self) -> Vec<(String, String)> {
        let pairs = self.values.all("setenv").filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    pub fn address(&self) -> String {
        address::with_port(&self.hostname, self.port)
    }

    pub fn login(&self) -> String {
        format!("{}@{}", self.user, self.address())
    }

    pub fn proxy_command(&self) -> Option<String> {
        self.proxy_command.as_deref().map(|command| self.expand_tokens(command))
    }

    pub fn given_key(&self) -> Option<PathBuf> {
        self.key.as_ref().map(|key| self.find(key))
    }

    /// The config's identity files that exist, then the spare key.
    pub fn identity_files(&self) -> Vec<PathBuf> {
        let mut listed: Vec<_> = self.values.all("identityfile").collect();
        if listed.is_empty() {
            listed.extend(DEFAULT_KEYS);
        }
        let places = listed.into_iter().flat_map(|path| self.places(path));
        let places = places.chain(self.spare_key.iter().map(|key| self.find(key)));
        places.filter(|path| path.exists() || path.with_added_extension("pub").exists()).collect()
    }

    pub fn certificate_files(&self) -> Vec<PathBuf> {
        self.values.all("certificatefile").flat_map(|path| self.places(path)).filter(|path| path.exists()).collect()
    }

    pub fn agent(&self) -> Option<PathBuf> {
        match self.get("identityagent").unwrap_or("SSH_AUTH_SOCK") {
            "none" => None,
            "SSH_AUTH_SOCK" => self.socket("$SSH_AUTH_SOCK"),
            path => self.socket(path),
        }
    }

    pub fn forwarded_agent(&self) -> Option<PathBuf> {
        match self.get("forwardagent")? {
            "no" | "false" => None,
            "yes" | "true" => self.agent(),
            path => self.socket(path),
        }
    }

    /// New keys go to the first.
    pub fn user_known_hosts(&self) -> Vec<PathBuf> {
        self.path_list(self.get("userknownhostsfile").unwrap_or("~/.ssh/known_hosts ~/.ssh/known_hosts2"))
    }

    pub fn known_hosts(&self) -> Vec<PathBuf> {
        let global = self.get("globalknownhostsfile").unwrap_or("/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2");
        [self.user_known_hosts(), self.path_list(global)].concat()
    }

    /// `ssh -G` joins paths with spaces and no quotes, so a word starts a path only if it looks like one,
    /// or if it or what precedes it is a file.
    fn path_list(&self, list: &str) -> Vec<PathBuf> {
        let mut paths: Vec<String> = Vec::new();
        for word in list.split(' ').filter(|_| list != "none") {
            let is_file = |path: &str| Path::new(path).is_file() || path == "/dev/null";
            let continues = |path: &str| {
                Path::new(&format!("{path} {word}")).exists()
                    || !(word.starts_with(['/', '~', '.']) || is_file(word) || is_file(path))
            };
            match paths.last_mut() {
                Some(path) if continues(path) => *path = format!("{path} {word}"),
                _ => paths.push(word.to_owned()),
            }
        }
        paths.iter().flat_map(|path| self.home.places(path)).collect()
    }

    fn socket(&self, value: &str) -> Option<PathBuf> {
        match value.strip_prefix('$').filter(|name| !name.starts_with('{')) {
            Some(name) => std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from),
            None => self.places(value).into_iter().find(|path| path.exists()),
        }
    }

    fn find(&self, path: &Path) -> PathBuf {
        let places = path.to_str().filter(|_| !path.exists()).map(|text| self.home.places(text));
        places.into_iter().flatten().find(|place| place.exists()).unwrap_or_else(|| path.to_owned())
    }

    fn places(&self, path: &str) -> Vec<PathBuf> {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{([^}=\x00]+)\}").expect("a valid pattern"));
        let mut path = self.expand_tokens(path);
        if path.contains('$') {
            path = VARIABLE.replace_all(&path, |found: &Captures| std::env::var(&found[1]).unwrap_or_default()).into();
        }
        self.home.places(&path)
    }

    fn expand_tokens(&self, text: &str) -> String {
        let mut expanded = String::new();
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            match letter {
                '%' => expanded.extend(letters.next().map(|token| self.token(token))),
                _ => expanded.push(letter),
            }
        }
        expanded
    }

    fn token(&self, token: char) -> String {
        match token {
            '%' => "%".to_owned(),
            'C' => hex::encode(Sha1::digest(self.expand_tokens("%l%h%p%r"))),
            'd' => self.home.folders.last().map(|folder| folder.display().to_string()).unwrap_or_default(),
            'h' => self.hostname.clone(),
            'i' => rustix::process::getuid().as_raw().to_string(),
            'j' => self.jump.clone().unwrap_or_default(),
            'k' => self.get("hostkeyalias").unwrap_or(&self.alias).to_owned(),
            'L' => self.token('l').split('.').take(1).collect(),
            'l' => rustix::system::uname().nodename().to_string_lossy().into_owned(),
            'n' => self.alias.clone(),
            'p' => self.port.to_string(),
            'r' => self.user.clone(),
            'u' => self.home.user.clone().unwrap_or_else(|| self.token('i')),
            other => format!("%{other}"),
        }
    }
}

/// The zone of an IPv6 address names an interface, and keeps its case.
fn lower_case(host: &str) -> String {
    if host.contains('%') { host.to_owned() } else { host.to_ascii_lowercase() }
}

//! `--limit`: names, groups, globs and ranges, joined by `,`, with `!` to leave out and `&` to narrow.

use std::collections::HashSet;
use std::sync::Arc;

use globset::Glob;

use super::{Host, Inventory, range};

impl Inventory {
    /// The matching hosts, in inventory order. A pattern of only `!` and `&` terms starts from all.
    pub fn select(&self, pattern: &str) -> Result<Vec<Arc<Host>>, String> {
        let terms: Vec<_> = pattern.split(',').map(str::trim).filter(|term| !term.is_empty()).collect();
        if terms.is_empty() {
            return Err("the pattern is empty; name a host or a group, or `all`".to_owned());
        }
        let (mut wanted, mut filters) = (None, Vec::new());
        for term in terms {
            match term.strip_prefix(['!', '&']) {
                Some(rest) => filters.push((term.starts_with('&'), self.matching(rest.trim_start())?)),
                None => wanted.get_or_insert_with(HashSet::new).extend(self.matching(term)?),
            }
        }
        let is_selected = |name: &str| {
            wanted.as_ref().is_none_or(|wanted| wanted.contains(name))
                && filters.iter().all(|(keep, names)| names.contains(name) == *keep)
        };
        let implicit = self.localhost.iter().filter(|_| wanted.is_some());
        Ok(self.hosts.iter().chain(implicit).filter(|host| is_selected(&host.name)).cloned().collect())
    }

    fn matching(&self, term: &str) -> Result<HashSet<&str>, String> {
        let names = if self.knows(term) { vec![term.to_owned()] } else { range::expand(term)? };
        let mut hosts = Vec::new();
        for name in &names {
            if self.knows(name) {
                hosts.extend(self.named(name));
            } else if name.contains(':') && name.split(':').any(|part| self.knows(part.trim_start_matches(['!', '&'])))
            {
                return Err(format!("{}; terms are joined with `,`, not `:`", self.unknown(name)));
            } else if name.contains(['*', '?', '[']) {
                let glob = Glob::new(name).map_err(|error| error.to_string())?.compile_matcher();
                let known = self.group_names().chain(self.hosts.iter().map(|host| &*host.name));
                let mut matched = known.filter(|name| glob.is_match(name)).peekable();
                // A misspelt one would skip a stage, or after `!` leave in what it should leave out.
                if matched.peek().is_none() {
                    return Err(format!("`{}` matches no host or group", name.escape_debug()));
                }
                hosts.extend(matched.flat_map(|name| self.named(name)));
            } else {
                return Err(self.unknown(name));
            }
        }
        Ok(hosts.into_iter().map(|host| &*host.name).collect())
    }

    fn knows(&self, name: &str) -> bool {
        self.host(name).is_some() || self.group(name).is_some()
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Arc<Host>> + use<'_> {
        self.host(name).into_iter().chain(self.group(name).unwrap_or_default())
    }
}

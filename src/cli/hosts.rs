//! `deploy hosts`: the resolved inventory, without connecting to anything.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use console::{Alignment, measure_text_width, pad_str, style};

use super::launch::default_script;
use super::selection::{Selection, with_default_inventory};
use crate::connect::Target;
use crate::inventory::{Host, Inventory};
use crate::lua::Controller;
use crate::report::{self, sanitize_line};
use crate::text;
use crate::value::{Author, Map, Value, redact_by};

#[derive(clap::Args)]
#[command(mut_args = with_default_inventory)]
pub struct HostsArgs {
    #[command(flatten)]
    selection: Selection,

    /// Print JSON, in the shape of `ansible-inventory --list`
    #[arg(long)]
    json: bool,

    /// Say which files are read
    #[arg(long, short)]
    verbose: bool,
}

pub fn run(args: &HostsArgs) -> Result<(), String> {
    report::start_logging(args.verbose.into());
    let controller = Controller::new(args.selection.folder());
    let (inventory, hosts) =
        args.selection.loader(controller, &default_script(&args.selection))?.load_without_targets()?;
    inventory.warnings().iter().for_each(|warning| report::print_warning(warning));
    if args.json {
        return report::print_json(&inventory.listing(&hosts));
    }
    report::write_file(Path::new("-"), |out| write_table(out, &inventory, &hosts))
}

/// One line a host, and under each run of hosts with equal data, that data once.
fn write_table(out: &mut dyn Write, inventory: &Inventory, hosts: &[Arc<Host>]) -> io::Result<()> {
    let width = hosts.iter().map(|host| measure_text_width(&host.name)).max().unwrap_or(0);
    for run in hosts.chunk_by(|a, b| inventory.have_same_data(a, b)) {
        run.iter().try_for_each(|host| write_host(out, host, width))?;
        let data = run.first().map(|host| inventory.written_data(host)).unwrap_or_default();
        write_data(out, data.as_map().unwrap_or(&Map::new()), run.len())?;
        writeln!(out)?;
    }
    writeln!(out, "{}", text::count(hosts.len(), "host"))
}

fn write_host(out: &mut dyn Write, host: &Host, width: usize) -> io::Result<()> {
    let name = sanitize_line(&host.name);
    match [host.groups.join(", "), route(host)].join("  ").trim() {
        "" => writeln!(out, "{}", style(name).bold()),
        details => {
            writeln!(out, "{}  {}", style(pad_str(&name, width, Alignment::Left, None)).bold(), sanitize_line(details))
        }
    }
}

fn write_data(out: &mut dyn Write, data: &Map, hosts: usize) -> io::Result<()> {
    if hosts > 1 && !data.is_empty() {
        writeln!(out, "  {}", style(format!("each of these {hosts} has")).dim())?;
    }
    for (key, value) in data {
        let value = if matches!(value, Value::Secret(_)) { value.to_string() } else { serde_json::to_string(value)? };
        writeln!(out, "    {} = {}", sanitize_line(key), sanitize_line(&value))?;
    }
    Ok(())
}

/// Where a connection goes, unless the host's name says it all.
fn route(host: &Host) -> String {
    let route = match &host.target {
        Target::Unusable(why) => format!("cannot be reached as written: {why}"),
        Target::Local => "@local".to_owned(),
        Target::Chroot(root) => format!("@chroot{}", root.display()),
        Target::Docker(name) => format!("@docker/{name}"),
        Target::Podman(name) => format!("@podman/{name}"),
        Target::Ssh(ssh) => {
            let user = ssh.user.as_ref().map(|user| format!("{user}@")).unwrap_or_default();
            let jump = ssh.jump.as_ref().map(|jump| format!(" via {jump}")).unwrap_or_default();
            match ssh.port {
                Some(port) if ssh.host.contains(':') => format!("{user}[{}]:{port}{jump}", ssh.host),
                Some(port) => format!("{user}{}:{port}{jump}", ssh.host),
                None => format!("{user}{}{jump}", ssh.host),
            }
        }
    };
    if route == *host.name { String::new() } else { format!("({})", redact_by(Author::HostFile, &route)) }
}

//! What to write in place of the names, functions and filters of Ansible that templates do not have here.

/// What ends "`name` is not defined".
pub fn for_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "inventory_hostname" => "write `host.name`",
        "group_names" => "write `host.groups`",
        "groups" => "write `inventory.group('web')`",
        "hostvars" => "write `inventory.host(name).data`",
        "ansible_hostname" | "ansible_nodename" | "ansible_fqdn" => "write `host.get(facts.server.hostname())`",
        "ansible_default_ipv4" | "ansible_all_ipv4_addresses" => "write `host.get(facts.server.network())`",
        "ansible_memtotal_mb" => "write `host.get(facts.server.memory())`",
        "ansible_processor_vcpus" | "ansible_processor_cores" => "write `host.get(facts.server.cpu())`",
        "ansible_facts"
        | "ansible_os_family"
        | "ansible_architecture"
        | "ansible_distribution"
        | "ansible_distribution_release"
        | "ansible_distribution_version" => "write `host.get(facts.server.os())`",
        "nil" | "null" => "write `none`",
        "lookup" | "query" | "q" => {
            "read the value in the script, with `os.getenv`, `io.open`, `controller.output` or `secret`, and pass it \
             in `data`"
        }
        "now" | "ansible_date_time" => TIME,
        _ => return None,
    })
}

/// What ends "there is no filter `name`". Ansible also writes a filter with its collection in front.
pub fn for_filter(name: &str) -> Option<&'static str> {
    Some(match name.rsplit('.').next().unwrap_or(name) {
        "password_hash" => {
            "make the hash once, with `openssl passwd -6`, and pass it in `data` as a secret; a new salt in each run \
             would change the file each time"
        }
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
        _ if name.starts_with("ansible.builtin.") => "leave out `ansible.builtin.`",
        _ => return None,
    })
}

const TIME: &str = "pass `os.date(format)` in `data`, if the file should change with the time";

//! examples/site, on four hosts with networks of their own. Real connections judge it.

use std::collections::BTreeSet;

use crate::support::lab::{Host, Lab, Package};
use crate::support::{Project, Run, eventually};

crate::host_tests![
    #[slow]
    the_site_is_served_drifts_and_is_repaired
];

const NAMES: [&str; 4] = ["lb1.example", "web1.example", "web2.example", "db1.example"];
const EXAMPLE_ADDRESSES: [&str; 4] = ["192.0.2.10", "192.0.2.11", "192.0.2.12", "192.0.2.20"];
const DB_PASSWORD: &str = "it's a $ecret";
const STATS_PASSWORD: &str = "for-admins-only";

struct Site {
    project: Project,
    lb: Host,
    web: [Host; 2],
    db: Host,
}

impl Site {
    fn boot(lab: &Lab) -> Self {
        let boot = |layer| lab.host().systemd().own_network().layer("firewalls").layer(layer).boot();
        let hosts = ["web", "databases", "databases", "databases"].map(boot);
        let project = lab.project(&[]).env("DB_PASSWORD", DB_PASSWORD).env("STATS_PASSWORD", STATS_PASSWORD);
        project.copy_from("examples/site");
        for ((host, name), address) in hosts.iter().zip(NAMES).zip(EXAMPLE_ADDRESSES) {
            lab.ssh_config(&format!("Host {name}\n  HostName {}\n", host.address));
            project.write("inventory.lua", project.read("inventory.lua").replace(address, &host.address));
        }
        let [lb, web1, web2, db] = hosts;
        lab.name("shop.example", &lb.address);
        Self { project, lb, web: [web1, web2], db }
    }

    #[track_caller]
    fn deploy(&self, command: &[&str]) -> Run {
        let run = self.project.deploy(&[command, &["inventory.lua"]].concat());
        run.expect_ok().expect_no_text("as planned").expect_no_text("unplanned").expect_no_text("warning:");
        run.expect_no_text(DB_PASSWORD).expect_no_text(STATS_PASSWORD);
        run
    }

    /// What the controller gets over TLS, which it verifies with the site's authority; or curl's complaint.
    fn fetch(&self, path: &str, options: &str) -> String {
        self.project.sh(&format!("curl -fsS -m 5 --cacert ca.crt {options} https://shop.example/{path} 2>&1 || true"))
    }

    /// The web hosts that answer with the front page and a visit that the database has counted.
    fn serving(&self) -> BTreeSet<String> {
        let server = |page: String| {
            let (name, visit) = page.strip_prefix("Welcome to the shop.\n")?.split_once(" served visit ")?;
            visit.parse::<u32>().ok().map(|_| name.to_owned())
        };
        (0..4).filter_map(|_| server(self.fetch("", ""))).collect()
    }

    /// These hosts serve the site, and a further run skips everything.
    #[track_caller]
    fn expect_settled_with(&self, web: &[&Host]) {
        let names: BTreeSet<_> = web.iter().map(|host| host.name.clone()).collect();
        assert_eq!(self.serving(), names, "{}", self.fetch("", ""));
        let again = self.deploy(&["run", "--yes"]);
        for host in 0..web.len() + 2 {
            let statuses = again.statuses_of(host);
            assert!(!statuses.is_empty() && statuses.iter().all(|status| *status == "skipped"), "{again}");
        }
    }
}

fn connects(from: &Host, to: &Host, port: u16) -> bool {
    from.succeeds(&format!("timeout 1 bash -c ': </dev/tcp/{}/{port}'", to.address))
}

fn the_site_is_served_drifts_and_is_repaired(lab: &Lab) {
    let site = Site::boot(lab);
    let Site { project, lb, web: [web1, web2], db } = &site;
    // The last layer's package database hides the other's, though ufw's files are there.
    let mirror = lab.apt(lb);
    mirror.publish(Package::new("ufw", "1.0"));
    [web1, web2, db].into_iter().for_each(|host| mirror.add_to(host));

    site.deploy(&["plan"]);
    site.deploy(&["run", "--yes"]);
    site.expect_settled_with(&[web1, web2]);
    assert!(connects(web1, db, 5432) && !connects(lb, db, 5432) && !connects(db, web1, 8000));
    assert!(site.fetch("stats", "-u admin:wrong").contains("401"));
    assert!(site.fetch("stats", &format!("-u admin:{STATS_PASSWORD}")).contains("web2.example"));

    lb.sh("echo 'set server web/web1.example state maint' | socat - /run/haproxy/admin.sock");
    assert_eq!(site.serving(), BTreeSet::from([web2.name.clone()]));
    web2.sh("echo defaced >/srv/shop/index");
    db.sh(&format!("ufw delete allow proto tcp from {} to any port 5432", web1.address));
    db.sh("sudo -iu postgres psql shop -c 'REVOKE INSERT ON visits FROM shop' -c 'GRANT DELETE ON visits TO shop'");
    assert!(!connects(web1, db, 5432) && site.serving().is_empty());
    site.deploy(&["run", "--yes"]);
    let may_delete = "sudo -iu postgres psql shop -Atc \"SELECT has_table_privilege('shop', 'visits', 'DELETE')\"";
    assert_eq!((site.serving().len(), db.sh(may_delete).as_str()), (2, "f"));

    // Apart from the rest, since the reload that a certificate needs would end a server's maintenance by itself.
    lb.sh("cd /etc/haproxy; openssl req -x509 -key shop.crt.key -subj /CN=other.example -out shop.crt");
    lb.sh("systemctl restart haproxy");
    eventually("the certificate is rejected", || site.fetch("", "").contains("(60)"));
    assert!(site.fetch("sale", "-k").contains("half price"));

    // The same run finds a page and a web host gone from the inventory.
    let inventory = project.read("inventory.lua").replace(r#", "sale""#, "");
    project.write("inventory.lua", inventory.replace(r#"{ "web2"#, r#"-- { "web2"#));
    site.deploy(&["run", "--yes"]);
    site.expect_settled_with(&[web1]);
    assert!(site.fetch("sale", "").contains("404"));
    assert!(!connects(web2, db, 5432) && !db.read("/etc/postgresql/15/main/pg_hba.conf").contains(&web2.address));
}

//! A password in an address opens the server, and shows in no output and no process list.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use crate::leaks::command_lines;
use crate::support::Project;
use crate::support::lab::{Host, Lab, Package};

crate::host_tests![
    git_logs_in_and_stores_no_password,
    a_tree_that_has_the_password_in_its_settings_stays_converged,
    a_worktree_pulls_with_the_login_of_its_repository,
    a_new_source_that_holds_a_secret_is_private,
    files_keys_packages_and_waits_log_in,
    #[slow]
    pip_and_npm_log_in,
    sources_and_commands_show_no_password,
];

/// As an address has it, for the password `hush@hush`.
const LOGIN: &str = "ci:hush%40hush";
const AUTHORIZATIONS: [&str; 2] = ["Basic Y2k6aHVzaEBodXNo", "Basic aHVzaC10b2tlbjo="];
const FILES: [&str; 4] = ["report.xml", "report.md", "saved.plan", "facts.json"];

/// Serves a host's `/srv/www` to `LOGIN` and to the user `hush-token`, and lists the processes at each request.
struct Server {
    port: u16,
    processes: Arc<Mutex<String>>,
}

impl Server {
    fn start(host: &Host) -> Self {
        let (listener, root) = (TcpListener::bind("127.0.0.1:0").unwrap(), host.root().join("srv/www"));
        let server = Self { port: listener.local_addr().unwrap().port(), processes: Arc::default() };
        let processes = server.processes.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                processes.lock().unwrap().push_str(&command_lines());
                let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or("/");
                let file = root.join(&path[1..]);
                let (status, body) = match fs::read(&file).or_else(|_| fs::read(file.join("index.html"))) {
                    _ if !head.iter().any(|line| AUTHORIZATIONS.iter().any(|it| line.ends_with(it))) => (401, vec![]),
                    Ok(body) => (200, body),
                    Err(_) => (404, vec![]),
                };
                let headers = "WWW-Authenticate: Basic realm=\"test\"\r\nContent-Type: text/html\r\nConnection: close";
                let head = format!("HTTP/1.1 {status} Answer\r\n{headers}\r\nContent-Length: {}\r\n\r\n", body.len());
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        server
    }

    /// Plans and runs `script`, in which `url` is this server's with `login`.
    #[track_caller]
    fn deploy(&self, project: &Project, login: &str, script: &str) -> crate::support::Run {
        let script = format!("local url = 'http://{login}@127.0.0.1:{}'\n{script}", self.port);
        let plan = project.plan_with(&script, &["-vv", "--save", FILES[2], "--record", FILES[3]]);
        plan.expect_no_text("hush");
        let run = project.run_with(&script, &["-vv", "--junit", FILES[0], "--markdown", FILES[1]]);
        run.expect_no_text("hush");
        for file in FILES.iter().filter(|file| project.exists(file)) {
            assert!(!project.read(file).contains("hush"), "{file}: {}", project.read(file));
        }
        let processes = self.processes.lock().unwrap().clone();
        assert_eq!(processes.lines().find(|line| line.contains("hush")), None);
        run
    }

    fn has_seen(&self, program: &str) -> bool {
        self.processes.lock().unwrap().contains(program)
    }
}

const COMMIT: &str = "mkdir -p /srv/work /srv/www; cd /srv/work; git init -qb main; echo . >>file
    echo '{\"name\": \"demo\", \"version\": \"1.0.0\"}' >package.json; git add .
    git -c user.name=a -c user.email=a@example.org commit -qm more
    rm -rf ../www/app.git; git clone -q --bare . ../www/app.git; git -C ../www/app.git update-server-info";

fn git_logs_in_and_stores_no_password(lab: &Lab) {
    let host = lab.debian();
    let (server, project) = (Server::start(&host), lab.project(&[&host]).env("TOKEN", "hush-token"));
    let script = r#"git.repo { src = url .. "/app.git", dest = "/srv/app" }"#;
    host.sh("git config --global credential.helper store");
    for login in [LOGIN, "' .. secret.env 'TOKEN' .. '"] {
        host.sh(COMMIT);
        server.deploy(&project, login, script).expect_ok().expect_statuses(&["executed-changed"]);
        server.deploy(&project, login, script).expect_statuses(&["skipped"]);
        assert_eq!(host.read("/srv/app/file"), host.read("/srv/work/file"));
        host.sh("! grep -r hush /srv/app/.git");
        host.sh("! grep -s ci:hush /root/.git-credentials");
    }
    server.deploy(&project, "ci:hush-wrong", script).expect_code(1).expect_text("Authentication failed");
    assert!(server.has_seen("git-remote-http"));
}

fn a_tree_that_has_the_password_in_its_settings_stays_converged(lab: &Lab) {
    let host = lab.debian();
    let (server, project) = (Server::start(&host), lab.project(&[&host]));
    let url = format!("http://{LOGIN}@127.0.0.1:{}", server.port);
    host.sh(&format!("{COMMIT}; git clone -q . /srv/app; git -C /srv/app remote set-url origin {url}/app.git"));
    host.sh(&format!("git config --global url.{url}/.insteadOf https://example.org/"));
    let script = r#"git.repo { src = url .. "/app.git", dest = "/srv/app" }
        git.config { key = "url." .. url .. "/.insteadOf", value = "https://example.org/" }"#;
    server.deploy(&project, LOGIN, script).expect_statuses(&["skipped"; 2]);
    host.sh(COMMIT);
    server.deploy(&project, LOGIN, script).expect_statuses(&["executed-changed", "skipped"]);
    let proxy = r#"git.config { key = "http.proxy", value = url }"#;
    server.deploy(&project, LOGIN, proxy).expect_code(2).expect_text("process list");
}

fn a_worktree_pulls_with_the_login_of_its_repository(lab: &Lab) {
    let host = lab.debian();
    let (server, project) = (Server::start(&host), lab.project(&[&host]));
    let script = r#"git.repo { src = url .. "/app.git", dest = "/srv/app" }
        git.worktree { worktree = "/srv/next", repo = "/srv/app/", new_branch = "next", commitish = "origin/main" }"#;
    for _ in 0..2 {
        host.sh(COMMIT);
        server.deploy(&project, LOGIN, script).expect_ok().expect_statuses(&["executed-changed"; 2]);
        server.deploy(&project, LOGIN, script).expect_statuses(&["skipped"; 2]);
        assert_eq!(host.read("/srv/next/file"), host.read("/srv/work/file"));
    }
}

fn a_new_source_that_holds_a_secret_is_private(lab: &Lab) {
    let host = lab.debian();
    let project = lab.project(&[&host]).env("TOKEN", "hush-Zq9xKv7Tm");
    let script = r#"local url = "http://ci:" .. secret.reveal(secret.env "TOKEN") .. "@127.0.0.1:9"
        apt.repo { src = "deb " .. url .. " ./", filename = "own" }
        apt.sources_file { filename = "own", uris = url, suites = "./" }
        dnf.repo { src = "own", baseurl = url }"#;
    let files = "/etc/apt/sources.list.d/own.* /etc/yum.repos.d/own.repo";
    project.run(script).expect_ok().expect_no_text("hush");
    assert_eq!(host.sh(&format!("stat -c %a {files}")), "600\n600\n600");
    host.sh(&format!("chmod 644 {files}"));
    project.run(script).expect_statuses(&["skipped"; 3]);
}

fn files_keys_packages_and_waits_log_in(lab: &Lab) {
    let host = lab.host().layer("downloads").boot();
    let (server, project, mirror) = (Server::start(&host), lab.project(&[&host]), lab.apt(&host));
    let package = mirror.publish(Package::new("demo", "1.0"));
    host.sh(&format!(
        "mkdir /srv/www; cd /srv/www; curl -fsSo demo.deb {package}; cp /usr/share/keyrings/debian-archive-keyring.gpg key"
    ));
    let script = r#"files.download { src = url .. "/demo.deb", dest = "/srv/file" }
        apt.key { src = url .. "/key", dest = "demo.gpg" }
        apt.deb { src = url .. "/demo.deb", no_start = true }
        server.wait { url = url .. "/key", timeout = 5 }"#;
    for tool in ["curl", "wget"] {
        let changed = "executed-changed";
        server.deploy(&project, LOGIN, script).expect_ok().expect_statuses(&[changed, changed, changed, "skipped"]);
        assert!(server.has_seen(tool));
        server.deploy(&project, "ci:hush-wrong", r#"apt.key { src = url .. "/key" }"#).expect_code(1);
        host.sh(&format!("rm /opt/demo.version /srv/file /etc/apt/keyrings/demo.gpg /usr/bin/{tool}; dpkg -P demo"));
    }
    server.deploy(&project, LOGIN, r#"apt.key { src = url .. "/key" }"#).expect_code(1).expect_text("install one");
}

fn pip_and_npm_log_in(lab: &Lab) {
    let host = lab.host().layer("languages").boot();
    let (server, project) = (Server::start(&host), lab.project(&[&host]));
    host.sh(COMMIT);
    host.sh(r#"mkdir -p /srv/www/demo /srv/wheel/demo-1.0.dist-info /srv/node; cd /srv/wheel/demo-1.0.dist-info
        printf 'Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n' >METADATA; : >RECORD
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >WHEEL
        cd ..; wheel=demo-1.0-py3-none-any.whl; python3 -m zipfile -c /srv/www/demo/$wheel *
        echo "<a href='$wheel'>$wheel</a>" >/srv/www/demo/index.html"#);
    let script = r#"pip.packages { packages = "demo", latest = true,
          extra_install_args = { "--index-url", url, "--break-system-packages" } }
        npm.packages { packages = "git+" .. url .. "/app.git", directory = "/srv/node" }"#;
    server.deploy(&project, LOGIN, script).expect_ok().expect_statuses(&["executed-changed"; 2]);
    host.sh("test -e /srv/node/node_modules/demo/file && pip show demo && ! grep -r hush /srv/node /tmp");
    assert!(server.has_seen("pip") && server.has_seen("git-remote-http"));
    let tarball = r#"npm.packages { packages = url .. "/demo.tgz" }"#;
    server.deploy(&project, LOGIN, tarball).expect_code(1).expect_text(".npmrc");
}

fn sources_and_commands_show_no_password(lab: &Lab) {
    let host = lab.debian();
    let (server, project) = (Server::start(&host), lab.project(&[&host]));
    let script = r#"apt.repo { src = "deb " .. url .. " ./", filename = "own" }
        apt.sources_file { filename = "own", uris = url, suites = "./" }
        dnf.repo { src = "own", baseurl = url }
        apk.repo { src = url }
        server.shell { commands = "echo url = " .. url .. " | curl -K -; true", unless = "echo url = " .. url .. " | curl -K -; false" }
        server.shell { commands = 'p=${http_proxy%@*}; echo "$http_proxy ${p##*:} redis://:hush@cache"; false',
          _env = { http_proxy = url }, _ignore_errors = true }"#;
    host.sh("mkdir -p /etc/apk");
    for login in ["ci:hush-old", LOGIN] {
        server.deploy(&project, login, script).expect_ok().expect_text("redis://:(secret)@cache");
    }
    let url = format!("http://{LOGIN}@127.0.0.1:{}", server.port);
    assert_eq!(host.read("/etc/apt/sources.list.d/own.list"), format!("deb {url} ./\n"));
    assert_eq!(host.read("/etc/apk/repositories"), format!("{url}\n"));
    assert!(server.has_seen("curl"));
}

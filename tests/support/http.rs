//! A small HTTP server whose files live in memory.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;

#[derive(Clone)]
struct Page {
    status: u16,
    headers: String,
    modified: String,
    body: Arc<[u8]>,
}

#[derive(Default)]
struct Site {
    pages: BTreeMap<String, Page>,
    requests: Vec<String>,
    down: bool,
}

pub struct HttpServer {
    address: SocketAddr,
    site: Arc<Mutex<Site>>,
    listening: Mutex<Option<JoinHandle<()>>>,
    clock: Mutex<Timestamp>,
}

impl HttpServer {
    /// On 127.0.0.1. Host tests use `Lab::http`, which every host can reach.
    pub fn start() -> Self {
        Self::start_on("127.0.0.1", 0)
    }

    pub(super) fn start_on(address: &str, port: u16) -> Self {
        let listener = TcpListener::bind((address, port)).unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            site: Arc::default(),
            listening: Mutex::default(),
            clock: Mutex::new(Timestamp::now() - Duration::from_secs(7200)),
        };
        server.listen(listener);
        server
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// `path` starts with a slash.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Serves `body` at `path`, and returns its URL.
    pub fn put(&self, path: &str, body: impl AsRef<[u8]>) -> String {
        self.respond(path, 200, &[], body)
    }

    /// Any answer, such as a redirect, or a `Content-Length` that promises more than `body` holds.
    pub fn respond(&self, path: &str, status: u16, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> String {
        let body = body.as_ref();
        let mut lines: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-length")) {
            lines += &format!("Content-Length: {}\r\n", body.len());
        }
        let page = Page { status, headers: lines, modified: self.next_date(), body: body.into() };
        self.site.lock().unwrap().pages.insert(path.to_owned(), page);
        self.url(path)
    }

    pub fn remove(&self, path: &str) {
        self.site.lock().unwrap().pages.remove(path);
    }

    /// The head of every request so far: its first line, then its headers.
    pub fn requests(&self) -> Vec<String> {
        self.site.lock().unwrap().requests.clone()
    }

    /// How often `path` was asked for.
    pub fn hits(&self, path: &str) -> usize {
        self.requests().iter().filter(|head| head.split(' ').nth(1) == Some(path)).count()
    }

    /// Connections are refused from now on.
    pub fn take_down(&self) {
        if let Some(thread) = self.listening.lock().unwrap().take() {
            self.site.lock().unwrap().down = true;
            let _ = TcpStream::connect(self.address);
            thread.join().unwrap();
        }
    }

    pub fn bring_up(&self) {
        if self.listening.lock().unwrap().is_none() {
            self.listen(TcpListener::bind(self.address).unwrap());
        }
    }

    /// HTTP dates count whole seconds and apt refuses one in the future, so this clock starts in the past and ticks.
    pub(super) fn next_date(&self) -> String {
        let mut clock = self.clock.lock().unwrap();
        *clock += Duration::from_secs(1);
        DateTimePrinter::new().timestamp_to_rfc9110_string(&clock).unwrap()
    }

    fn listen(&self, listener: TcpListener) {
        let site = self.site.clone();
        site.lock().unwrap().down = false;
        *self.listening.lock().unwrap() = Some(thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if site.lock().unwrap().down {
                    return;
                }
                let site = site.clone();
                thread::spawn(move || answer(stream, &site));
            }
        }));
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.take_down();
    }
}

fn answer(mut stream: TcpStream, site: &Mutex<Site>) -> io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let mut head = String::new();
    while reader.read_line(&mut head)? > 2 {}
    let path = normalise(head.split(' ').nth(1).unwrap_or_default());
    let page = {
        let mut site = site.lock().unwrap();
        site.requests.push(head.clone());
        site.pages.get(&path).cloned()
    };
    match page {
        None => write!(stream, "HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")?,
        Some(page) if page.status == 200 && head.contains(&format!("If-Modified-Since: {}", page.modified)) => {
            write!(stream, "HTTP/1.1 304 Not Modified\r\nConnection: close\r\n\r\n")?;
        }
        Some(Page { status, headers, modified, body }) => {
            let start = format!("HTTP/1.1 {status} Test\r\nConnection: close\r\nLast-Modified: {modified}\r\n");
            stream.write_all(format!("{start}{headers}\r\n").as_bytes())?;
            stream.write_all(if head.starts_with("HEAD ") { &[] } else { &body })?;
        }
    }
    // Closing with pipelined requests unread would reset the connection and lose the answer.
    stream.shutdown(std::net::Shutdown::Write)?;
    io::copy(&mut reader, &mut io::sink()).map(drop)
}

/// Decodes `%XX`, and drops the `./` that apt puts in the paths of a flat repository.
fn normalise(target: &str) -> String {
    let mut pieces = target.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.split_at_checked(2).and_then(|(code, rest)| Some((u8::from_str_radix(code, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend(format!("%{piece}").bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).replace("/./", "/")
}

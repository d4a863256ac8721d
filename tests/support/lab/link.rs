//! A relay to a host's SSH port that can be slow, be cut or go silent.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::Addressed;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    ToHost,
    FromHost,
}

#[derive(Default)]
struct State {
    one_way: Duration,
    silent: bool,
    sent: u64,
    received: u64,
    cut_at_sent: Option<u64>,
    cut_at_received: Option<u64>,
    cuts: usize,
    connections: usize,
    sockets: Vec<TcpStream>,
}

impl State {
    fn cut(&mut self) {
        self.cuts += 1;
        for socket in self.sockets.drain(..) {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }

    /// Counts `length` bytes. Some(n) means that the link breaks after the first n of them.
    fn admit(&mut self, direction: Direction, length: usize) -> Option<usize> {
        let (count, limit) = match direction {
            Direction::ToHost => (&mut self.sent, &mut self.cut_at_sent),
            Direction::FromHost => (&mut self.received, &mut self.cut_at_received),
        };
        let last = limit.take_if(|limit| *count + length as u64 >= *limit).map(|limit| (limit - *count) as usize);
        *count += last.unwrap_or(length) as u64;
        last
    }
}

pub struct Link {
    pub address: String,
    state: Arc<Mutex<State>>,
}

impl Addressed for Link {
    fn address(&self) -> &str {
        &self.address
    }
}

impl Link {
    pub(super) fn start(address: String, target: &str) -> Self {
        let listener = TcpListener::bind((address.as_str(), 22)).unwrap();
        let link = Self { address, state: Arc::default() };
        let (state, target) = (link.state.clone(), target.to_owned());
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect((target.as_str(), 22)) else { continue };
                let mut shared = state.lock().unwrap();
                shared.connections += 1;
                shared.sockets.extend([near.try_clone().unwrap(), far.try_clone().unwrap()]);
                relay(near.try_clone().unwrap(), far.try_clone().unwrap(), Direction::ToHost, &state);
                relay(far, near, Direction::FromHost, &state);
            }
        });
        link
    }

    /// Adds this much to every round trip.
    pub fn delay(self, round_trip: Duration) -> Self {
        self.state.lock().unwrap().one_way = round_trip / 2;
        self
    }

    /// Drops the open connections. New ones work.
    pub fn cut(&self) {
        self.state.lock().unwrap().cut();
    }

    /// Cuts once, when this many more bytes have gone to the host.
    pub fn cut_after_sending(&self, bytes: u64) {
        let mut state = self.state.lock().unwrap();
        state.cut_at_sent = Some(state.sent + bytes);
    }

    /// Cuts once, when this many more bytes have come from the host.
    pub fn cut_after_receiving(&self, bytes: u64) {
        let mut state = self.state.lock().unwrap();
        state.cut_at_received = Some(state.received + bytes);
    }

    /// Connections stay open and new ones are accepted, but nothing passes until `resume`.
    pub fn go_silent(&self) {
        self.state.lock().unwrap().silent = true;
    }

    pub fn resume(&self) {
        self.state.lock().unwrap().silent = false;
    }

    pub fn connections(&self) -> usize {
        self.state.lock().unwrap().connections
    }

    pub fn cuts(&self) -> usize {
        self.state.lock().unwrap().cuts
    }

    pub fn bytes_sent(&self) -> u64 {
        self.state.lock().unwrap().sent
    }

    pub fn bytes_received(&self) -> u64 {
        self.state.lock().unwrap().received
    }
}

/// One thread reads while another waits out the delay, so that the delay does not limit bandwidth.
fn relay(mut from: TcpStream, to: TcpStream, direction: Direction, state: &Arc<Mutex<State>>) {
    let (queue, queued) = mpsc::sync_channel(1024);
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let length = from.read(&mut buffer).unwrap_or(0);
            if queue.send((Instant::now(), buffer[..length].to_vec())).is_err() || length == 0 {
                return;
            }
        }
    });
    let state = state.clone();
    thread::spawn(move || deliver(queued, to, direction, &state));
}

fn deliver(queued: mpsc::Receiver<(Instant, Vec<u8>)>, mut to: TcpStream, direction: Direction, state: &Mutex<State>) {
    let _ = to.set_nodelay(true);
    for (read_at, bytes) in queued {
        let one_way = state.lock().unwrap().one_way;
        thread::sleep(one_way.saturating_sub(read_at.elapsed()));
        while state.lock().unwrap().silent {
            thread::sleep(Duration::from_millis(10));
        }
        let last = state.lock().unwrap().admit(direction, bytes.len());
        let written = to.write_all(&bytes[..last.unwrap_or(bytes.len())]);
        if last.is_some() {
            return state.lock().unwrap().cut();
        }
        if written.is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Write);
}

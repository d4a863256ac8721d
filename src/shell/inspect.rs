//! Asking about many paths at once, and reading what `stat` and `sha256sum` print.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use memchr::memmem;

use super::answer::{Answer, Part};
use super::call::{ShellCall, nonce};
use super::library::Module;
use super::{Detail, Error, FoundNode, Kind, Node, PathQuery, Reply};
use crate::value::Digest;

pub const LARGEST_CONTENT: usize = 32 << 20;
/// Well under every system's limit on arguments.
const BATCH_BYTES: usize = 64 << 10;
const MANY_HASHES: usize = 1000;

type Found = Result<Option<Arc<Node>>, String>;
type Nodes<'a> = HashMap<&'a Path, Arc<Node>>;

pub fn call(queries: &[PathQuery]) -> ShellCall {
    let mut call = ShellCall::new(Module::Inspect, ":");
    if queries.iter().any(|query| query.detail == Detail::Content) {
        call = call.syntax(&format!("; _root={}", random_root()));
    }
    for batch in batches(queries) {
        let count = |detail| batch.iter().filter(|(wanted, _)| *wanted == detail).count().to_string();
        call = call.syntax("; _inspect").arg(count(Detail::Stat)).arg(count(Detail::Hash));
        call = batch.iter().fold(call, |call, (_, path)| call.path(path));
    }
    for query in trees(queries) {
        let detail = match query.detail {
            Detail::Stat => "stat",
            Detail::Hash => "sum",
            Detail::Content => "content",
        };
        call = call.syntax("; _tree").arg(detail).path(&normal(&query.path));
    }
    let hashes = queries.iter().filter(|query| query.detail == Detail::Hash).count();
    if hashes > MANY_HASHES { call.hashing_faster() } else { call }
}

/// What may stand before any absolute path, and that no file can hold by chance or design.
fn random_root() -> String {
    let bits = nonce().into_bytes().into_iter().take(16).flat_map(|digit| {
        let value = char::from(digit).to_digit(16).unwrap_or(0);
        (0..4).map(move |place| value >> place & 1 == 1)
    });
    ["/."].into_iter().chain(bits.map(|bit| if bit { "/." } else { "/" })).collect()
}

/// The files in what `head` printed for paths that start with `root`, and then for `/dev/null`.
fn headed_contents(output: &Bytes, root: &str) -> Vec<(PathBuf, Bytes)> {
    let header = format!("==> {root}");
    let Some(whole) = output.strip_suffix(b"==> /dev/null <==\n") else { return Vec::new() };
    let starts = Vec::from_iter(memmem::find_iter(whole, header.as_bytes()).chain([whole.len()]));
    let file = |pair: &[usize]| {
        let text = whole.get(pair[0] + header.len()..pair[1])?.strip_suffix(b"\n")?;
        let (path, rest) = text.split_at(memmem::find(text, b" <==\n")?);
        Some((path_of(path).to_owned(), output.slice_ref(&rest[b" <==\n".len()..])))
    };
    starts.windows(2).filter_map(file).collect()
}

pub fn reply(queries: &[PathQuery], answer: &Answer) -> Result<Reply, Error> {
    nodes(queries, answer).map(Reply::Nodes)
}

/// Every queried path in order, then tree entries.
pub fn nodes(queries: &[PathQuery], answer: &Answer) -> Result<Vec<FoundNode>, Error> {
    if answer.status() != 0 {
        return Err(Error::Host(answer.complaint()));
    }
    let (mut nodes, below) = read_nodes(answer);
    let complaints = |tag: &'static str| answer.stderr.iter().filter(move |part| part.tag == tag);
    let mut missing = HashMap::new();
    let lacks_any = queries.iter().any(|query| !nodes.contains_key(&*query.path));
    for (batch, complaint) in batches(if lacks_any { queries } else { &[] }).into_iter().zip(complaints("stat")) {
        let paths: Vec<_> =
            batch.into_iter().map(|(_, path)| path).filter(|path| !nodes.contains_key(&**path)).collect();
        missing.extend(paths.iter().cloned().zip(reasons(&paths, &complaint.bytes)));
    }
    for (query, complaint) in trees(queries).zip(complaints("tree")) {
        let text = String::from_utf8_lossy(&complaint.bytes);
        // A file that vanishes under `find` is simply not in the tree.
        let problem = text.lines().find(|line| !means_absent(line));
        if let (Some(problem), Some(root)) = (problem, nodes.get_mut(&*query.path)) {
            Arc::make_mut(root).unreadable = Some(problem.to_owned());
        }
    }
    let find = |path: &Path, detail| match nodes.get(path) {
        _ if !is_askable(path) => Err(format!("{path:?} is not an absolute path without NUL bytes")),
        Some(node) => Ok(Some(checked(node, detail))),
        None => missing.get(path).cloned().unwrap_or_else(|| Err("stat gave no answer".to_owned())),
    };
    let asked = queries.iter().map(|query| (query.path.clone(), find(&query.path, query.detail)));
    let details: Vec<_> = trees(queries).map(|query| query.detail).collect();
    let listed = below.into_iter().map(|(path, tree)| {
        let path = Arc::<Path>::from(Path::new(path));
        let found = find(&path, *details.get(tree).unwrap_or(&Detail::Stat));
        (path, found)
    });
    Ok(asked.chain(listed).collect())
}

/// Without `//`, `/./` or a slash at the end, which would follow a link.
pub fn normal(path: &Path) -> PathBuf {
    path.components().collect()
}

fn is_askable(path: &Path) -> bool {
    path.is_absolute() && !path.as_os_str().as_bytes().contains(&0)
}

fn trees(queries: &[PathQuery]) -> impl Iterator<Item = &PathQuery> {
    queries.iter().filter(|query| query.tree && is_askable(&query.path))
}

/// Each path once, in order of detail.
fn batches(queries: &[PathQuery]) -> Vec<Vec<(Detail, Cow<'_, Path>)>> {
    let mut paths = Vec::from_iter(queries.iter().filter(|query| is_askable(&query.path)).map(|query| {
        let path = normal(&query.path);
        (query.detail, if path.as_os_str() == query.path.as_os_str() { Cow::from(&*query.path) } else { path.into() })
    }));
    // Text compares many times faster than a path. Of the queries for one, that with most detail stays.
    paths.sort_by(|one, next| one.1.as_os_str().cmp(next.1.as_os_str()).then(next.0.cmp(&one.0)));
    paths.dedup_by(|one, next| one.1.as_os_str() == next.1.as_os_str());
    paths.sort_by_key(|(detail, _)| *detail);
    let (mut batches, mut size) = (Vec::<Vec<_>>::new(), 0);
    for entry in paths {
        size += entry.1.as_os_str().len() + 16;
        match batches.last_mut() {
            Some(batch) if size <= BATCH_BYTES => batch.push(entry),
            _ => {
                size = entry.1.as_os_str().len();
                batches.push(vec![entry]);
            }
        }
    }
    batches
}

/// Every node, and for each that is below a tree, which tree that is.
fn read_nodes(answer: &Answer) -> (Nodes<'_>, BTreeMap<&OsStr, usize>) {
    let (mut nodes, mut below, mut tree) = (Nodes::new(), BTreeMap::new(), 0);
    for part in &answer.stdout {
        tree += usize::from(part.tag == "tree");
        if part.tag == "stat" || part.tag == "below" {
            for (path, node) in stat_records(&part.bytes) {
                if part.tag == "below" {
                    below.insert(path.as_os_str(), tree);
                }
                nodes.entry(path).or_insert_with(|| node.into());
            }
        }
    }
    add_names(&mut nodes, answer);
    for part in answer.stdout.iter().filter(|part| part.tag == "sums") {
        for (path, digest) in part.bytes.split(|byte| *byte == b'\n').filter_map(sum_line) {
            edit(&mut nodes, &path, |node| node.sha256 = Some(digest));
        }
    }
    for (name, part) in answer.named() {
        edit(&mut nodes, path_of(name), |node| add_detail(node, part));
    }
    for part in &answer.stdout {
        let Some(root) = part.tag.strip_prefix("contents ") else { continue };
        for (path, bytes) in headed_contents(&part.bytes, root) {
            edit(&mut nodes, &path, |node| add_detail(node, &Part { tag: "content".to_owned(), bytes }));
        }
    }
    (nodes, below)
}

fn edit(nodes: &mut Nodes, path: &Path, change: impl FnOnce(&mut Node)) {
    if let Some(node) = nodes.get_mut(path) {
        change(Arc::make_mut(node));
    }
}

/// A long listing has only ids, and one file of each owner with names.
fn add_names(nodes: &mut Nodes, answer: &Answer) {
    let (mut users, mut groups) = (HashMap::new(), HashMap::new());
    for (_, sample) in
        answer.stdout.iter().filter(|part| part.tag == "owners").flat_map(|part| stat_records(&part.bytes))
    {
        users.insert(sample.uid, sample.user);
        groups.insert(sample.gid, sample.group);
    }
    for node in nodes.values_mut().map(Arc::make_mut) {
        node.user = node.user.take().or_else(|| users.get(&node.uid)?.clone());
        node.group = node.group.take().or_else(|| groups.get(&node.gid)?.clone());
    }
}

fn add_detail(node: &mut Node, part: &Part) {
    match part.tag.as_str() {
        "link" => node.target = Some(path_of(part.bytes.strip_suffix(b"\n").unwrap_or(&part.bytes)).to_owned()),
        "sum" => node.sha256 = part.bytes.get(..64).and_then(Digest::from_hex),
        "content" if part.bytes.len() > LARGEST_CONTENT => {
            node.unreadable = Some(format!("it is over {} MiB, too large to read as text", LARGEST_CONTENT >> 20));
        }
        "content" => {
            node.sha256 = Some(Digest::of(&part.bytes));
            node.size = part.bytes.len() as u64;
            node.content = Some(part.bytes.clone());
        }
        // Content may have come before the error, so only its cause is kept.
        _ => node.unreadable = Some(cause(&String::from_utf8_lossy(&part.bytes)).to_owned()),
    }
}

/// Says so if `node` lacks what was asked for.
fn checked(node: &Arc<Node>, detail: Detail) -> Arc<Node> {
    let is_whole = match (node.kind, detail) {
        (Kind::File, Detail::Hash) => node.sha256.is_some(),
        (Kind::File, Detail::Content) => node.content.is_some(),
        (Kind::Link, _) => node.target.is_some(),
        (Kind::Directory, _) => return node.clone(),
        _ => true,
    };
    let unexplained = || "permission denied, or it changed while it was read".to_owned();
    let unreadable = (!is_whole).then(|| node.unreadable.clone().unwrap_or_else(unexplained));
    if unreadable == node.unreadable { node.clone() } else { Arc::new(Node { unreadable, ..Node::clone(node) }) }
}

pub fn stat_records(output: &[u8]) -> impl Iterator<Item = (&Path, Node)> {
    let output = output.strip_suffix(b"\n").unwrap_or(output);
    let (mut start, mut names) = (0, HashMap::new());
    memmem::find_iter(output, b"\n//").chain([output.len()]).filter_map(move |end| {
        let record = output.get(std::mem::replace(&mut start, end + 1)..end)?;
        stat_record(record.strip_prefix(b"//")?, &mut names)
    })
}

/// The records of a listing share the `names` of their owners.
fn stat_record<'a>(record: &'a [u8], names: &mut HashMap<&'a [u8], Arc<str>>) -> Option<(&'a Path, Node)> {
    let fields: Vec<_> = record.splitn(11, |byte| *byte == b':').collect();
    let [mode, uid, gid, size, mtime, device, inode, links, user, group, path] = fields.as_slice() else { return None };
    let mode = u32::from_str_radix(str::from_utf8(mode).ok()?, 16).ok()?;
    let mut name = |name: &'a [u8], id: &[u8]| {
        let is_known = name != b"UNKNOWN" && name != id;
        is_known.then(|| names.entry(name).or_insert_with(|| String::from_utf8_lossy(name).into()).clone())
    };
    let node = Node {
        kind: match mode & 0o170_000 {
            0o100_000 => Kind::File,
            0o040_000 => Kind::Directory,
            0o120_000 => Kind::Link,
            _ => Kind::Other,
        },
        uid: number(uid)?,
        gid: number(gid)?,
        user: name(user, uid),
        group: name(group, gid),
        mode: mode & 0o7777,
        size: number(size)?,
        mtime: number(mtime)?,
        device: number::<i128>(device)? as u64,
        inode: number(inode)?,
        links: number(links)?,
        target: None,
        sha256: None,
        content: None,
        unreadable: None,
    };
    Some((path_of(path), node))
}

/// GNU starts a line with a backslash if it has escaped the name.
fn sum_line(line: &[u8]) -> Option<(PathBuf, Digest)> {
    let escaped = line.strip_prefix(b"\\");
    let line = escaped.unwrap_or(line);
    let digest = Digest::from_hex(line.get(..64)?)?;
    let mut bytes = line.get(66..)?.iter().copied();
    let mut name = Vec::new();
    while let Some(byte) = bytes.next() {
        name.push(match byte {
            b'\\' if escaped.is_some() => bytes.next().map(|next| if next == b'r' { b'\r' } else { next })?,
            _ => byte,
        });
    }
    Some((path_of(&name).to_owned(), digest))
}

/// `stat` prints a line for each path that it fails on, in order.
fn reasons(paths: &[Cow<Path>], complaint: &[u8]) -> Vec<Found> {
    let mut text = String::from_utf8_lossy(complaint).into_owned();
    for path in paths.iter().map(|path| path.to_string_lossy()).filter(|path| path.contains('\n')) {
        text = text.replacen(&format!("'{path}'"), "", 1);
    }
    let lines: Vec<_> = text.lines().filter(|line| line.contains("stat: ")).collect();
    if lines.len() != paths.len() {
        return vec![Err(format!("stat failed: {}", text.lines().next().unwrap_or("it gave no reason"))); paths.len()];
    }
    lines.into_iter().map(|line| if means_absent(line) { Ok(None) } else { Err(cause(line).to_owned()) }).collect()
}

fn means_absent(line: &str) -> bool {
    matches!(cause(line), "No such file or directory" | "Not a directory")
}

fn cause(complaint: &str) -> &str {
    complaint.rsplit(": ").next().unwrap_or(complaint).trim()
}

fn number<N: std::str::FromStr>(digits: &[u8]) -> Option<N> {
    str::from_utf8(digits).ok()?.parse().ok()
}

pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

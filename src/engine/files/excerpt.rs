//! The part of two texts in which they differ, so that the diff of a small edit does not cost a large file's lines.

use std::collections::HashSet;

use memchr::{memchr, memchr_iter, memrchr};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffTag};

use crate::work;

/// The lines that a unified diff shows around a change, and one more.
const MARGIN: usize = 4;
const COMPARED_AT_ONCE: usize = 256;

/// A diff of these parts has the same hunks as one of the whole texts.
pub struct Excerpt<'a> {
    pub before: &'a str,
    pub after: &'a str,
    lines_above: usize,
}

impl<'a> Excerpt<'a> {
    pub fn new(before: &'a str, after: &'a str) -> Self {
        let (old, new) = (before.as_bytes(), after.as_bytes());
        // A diff takes a carriage return alone for the end of a line.
        let has_lone_return = |text: &[u8]| memchr_iter(b'\r', text).any(|at| text.get(at + 1) != Some(&b'\n'));
        let (head, tail) = if has_lone_return(old) || has_lone_return(new) { (0, 0) } else { left_out(before, after) };
        let (before, after) = (&before[head..old.len() - tail], &after[head..new.len() - tail]);
        work::count_bytes(old.len() + new.len());
        work::count_lines(before.lines().count() + after.lines().count());
        Self { before, after, lines_above: memchr_iter(b'\n', &old[..head]).count() }
    }

    /// With the whole texts' line numbers.
    pub fn header(&self, hunk: &[DiffOp]) -> UnifiedHunkHeader {
        let moved = |op: &DiffOp| {
            let (_, old, new): (DiffTag, _, _) = op.as_tag_tuple();
            let (old_index, new_index) = (old.start + self.lines_above, new.start + self.lines_above);
            DiffOp::Replace { old_index, old_len: old.len(), new_index, new_len: new.len() }
        };
        UnifiedHunkHeader::new(&Vec::from_iter(hunk.iter().map(moved)))
    }
}

/// The sizes of the whole lines at the start and at the end that no hunk reaches.
fn left_out(before: &str, after: &str) -> (usize, usize) {
    let (old, new) = (before.as_bytes(), after.as_bytes());
    let head = memrchr(b'\n', &old[..common_start(old, new)]).map_or(0, |at| at + 1);
    let tail = common_end(&old[head..], &new[head..]);
    let tail = memchr(b'\n', &old[old.len() - tail..]).map_or(0, |at| tail - at - 1);
    if head + tail == 0 {
        return (0, 0);
    }
    // A change can slide over lines that are like its own.
    let middles = [before, after].map(|text| &text[head..text.len() - tail]);
    let changed: HashSet<&str> = middles.iter().flat_map(|middle| middle.split_inclusive('\n')).collect();
    let margin = |lines: &mut dyn Iterator<Item = &str>| {
        let mut unlike = 0;
        let is_near = |line: &&str| {
            unlike += usize::from(unlike > 0 || !changed.contains(line));
            unlike <= MARGIN
        };
        lines.take_while(is_near).map(str::len).sum::<usize>()
    };
    let above = margin(&mut before[..head].split_inclusive('\n').rev());
    (head - above, tail - margin(&mut before[old.len() - tail..].split_inclusive('\n')))
}

fn common_start(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.chunks_exact(COMPARED_AT_ONCE).zip(b.chunks_exact(COMPARED_AT_ONCE));
    let size = chunks.take_while(|(a, b)| a == b).count() * COMPARED_AT_ONCE;
    size + a[size..].iter().zip(&b[size..]).take_while(|(a, b)| a == b).count()
}

fn common_end(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.rchunks_exact(COMPARED_AT_ONCE).zip(b.rchunks_exact(COMPARED_AT_ONCE));
    let size = chunks.take_while(|(a, b)| a == b).count() * COMPARED_AT_ONCE;
    let (a, b) = (&a[..a.len() - size], &b[..b.len() - size]);
    size + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}

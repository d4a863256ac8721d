//! Lays a document out as libyaml 0.2.5 does. Its ports to Rust quote other characters, such as emoji.

use super::Options;
use super::nodes::{Document, Node, Scalar};
use super::scalars::{self, Place};
use crate::ansible::error::Result;
use crate::ansible::python::check_size;

/// A longer key gets a `?` before it.
const LONGEST_SIMPLE_KEY: usize = 128;

/// The text so far, and what its last line holds.
#[derive(Default)]
pub struct Page {
    text: String,
    column: usize,
    width: usize,
    /// The line holds more than spaces and the `-`, `?` and `:` that count as indentation.
    has_content: bool,
    needs_space: bool,
    /// The last block of text keeps its empty lines, so the document's end must be marked.
    pub is_open_ended: bool,
}

impl Page {
    pub fn put(&mut self, letter: char) {
        self.text.push(letter);
        self.has_content = !scalars::is_break(letter);
        self.column = if self.has_content { self.column + 1 } else { 0 };
        self.needs_space = self.has_content;
    }

    pub fn write(&mut self, text: &str) {
        text.chars().for_each(|letter| self.put(letter));
    }

    /// With a space before it, if it needs one.
    pub fn word(&mut self, text: &str) {
        self.write(if self.needs_space { " " } else { "" });
        self.write(text);
    }

    /// A collection may start on the same line after it.
    fn bullet(&mut self, text: &str) {
        self.word(text);
        self.has_content = false;
    }

    pub fn is_full(&self) -> bool {
        self.column > self.width
    }

    /// Goes to that column, on a new line if need be.
    pub fn indent(&mut self, indent: usize) -> Result<()> {
        if self.has_content || self.column > indent || self.column == indent && self.needs_space {
            self.put('\n');
        }
        self.text.extend(std::iter::repeat_n(' ', indent - self.column));
        (self.column, self.has_content, self.needs_space) = (indent, false, false);
        check_size(self.text.len())
    }
}

pub fn emit(document: &Document, options: &Options) -> Result<String> {
    let mut emitter = Emitter { page: Page { width: options.width, ..Page::default() }, document, options };
    emitter.page.write(if options.marks_start { "---" } else { "" });
    emitter.node(&document.root, None, false, false)?;
    let mut page = emitter.page;
    page.indent(0)?;
    page.write(if options.marks_end || page.is_open_ended { "...\n" } else { "" });
    Ok(page.text)
}

struct Emitter<'a> {
    page: Page,
    document: &'a Document,
    options: &'a Options,
}

type Items = [(Option<Scalar>, Node)];

impl Emitter<'_> {
    /// `outer` is the indentation of the collection that holds it.
    fn node(&mut self, node: &Node, outer: Option<usize>, in_flow: bool, is_value: bool) -> Result<()> {
        let inner = outer.unwrap_or(0) + self.options.indent;
        match node {
            Node::Scalar(scalar) => self.scalar(scalar, Place { indent: inner, in_flow, is_simple_key: false }),
            Node::Alias(number) => {
                self.page.word(&format!("*id{number:03}"));
                Ok(())
            }
            Node::Collection { address, brackets, flows, items } => {
                if let Some(number) = address.and_then(|address| self.document.anchors.get(&address)) {
                    self.page.word(&format!("&id{number:03}"));
                }
                let stays_under_key = brackets[0] == "[" && is_value && self.page.has_content;
                match in_flow || *flows || items.is_empty() {
                    true => self.flow(*brackets, items, inner),
                    false => self.block(items, outer.map_or(0, |outer| if stays_under_key { outer } else { inner })),
                }
            }
        }
    }

    fn scalar(&mut self, scalar: &Scalar, place: Place) -> Result<()> {
        scalars::write(&mut self.page, scalar, place, self.options).and_then(|()| check_size(self.page.text.len()))
    }

    fn flow(&mut self, [open, close]: [&str; 2], items: &Items, indent: usize) -> Result<()> {
        self.page.word(open);
        self.page.needs_space = false;
        for (place, (key, item)) in items.iter().enumerate() {
            self.page.write(if place > 0 { "," } else { "" });
            if self.page.is_full() {
                self.page.indent(indent)?;
            }
            key.iter().try_for_each(|key| self.key(key, indent, true))?;
            self.node(item, Some(indent), true, key.is_some())?;
        }
        self.page.write(close);
        Ok(())
    }

    fn block(&mut self, items: &Items, indent: usize) -> Result<()> {
        for (key, item) in items {
            self.page.indent(indent)?;
            match key {
                Some(key) => self.key(key, indent, false)?,
                None => self.page.bullet("-"),
            }
            self.node(item, Some(indent), false, key.is_some())?;
        }
        Ok(())
    }

    /// With its colon.
    fn key(&mut self, key: &Scalar, indent: usize, in_flow: bool) -> Result<()> {
        let is_simple_key = key.text.len() <= LONGEST_SIMPLE_KEY && !key.text.contains(scalars::is_break);
        let place = Place { indent: indent + self.options.indent, in_flow, is_simple_key };
        if is_simple_key {
            return self.scalar(key, place).map(|()| self.page.put(':'));
        }
        let mark = if in_flow { Page::word } else { Page::bullet };
        mark(&mut self.page, "?");
        self.scalar(key, place)?;
        if !in_flow || self.page.is_full() {
            self.page.indent(indent)?;
        }
        mark(&mut self.page, ":");
        Ok(())
    }
}

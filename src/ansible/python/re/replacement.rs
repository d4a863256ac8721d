//! What `re.sub` puts in the place of a match.

use super::escapes::Reader;
use super::{Groups, Search, no_such_group};
use crate::ansible::context::Context;
use crate::ansible::error::Result;
use crate::ansible::python::check_size;
use crate::text::control_character;

enum Piece {
    Letter(char),
    Group(usize),
}

pub struct Replacement(Vec<Piece>);

impl Replacement {
    pub fn parse(written: &str, search: &Search) -> Result<Self> {
        let (mut reader, mut pieces) = (Reader::new("replacement", written), Vec::new());
        let group =
            |number| if number > search.group_count() { Err(no_such_group()) } else { Ok(Piece::Group(number)) };
        while let Some(letter) = reader.next() {
            let piece = if letter != '\\' {
                Piece::Letter(letter)
            } else if let Some(letter) = reader.octal(false)? {
                Piece::Letter(letter)
            } else if let Some(number) = reader.group_number() {
                group(number)?
            } else if reader.skip("g<") {
                let name = reader.until('>')?;
                group(name.parse().or_else(|_| search.group_named(name))?)?
            } else {
                match reader.needed()? {
                    '\\' => Piece::Letter('\\'),
                    letter if let Some(control) = control_character(letter) => Piece::Letter(control),
                    letter if letter.is_ascii_alphabetic() => return Err(reader.error("there is no such escape")),
                    letter => {
                        pieces.push(Piece::Letter('\\'));
                        Piece::Letter(letter)
                    }
                }
            };
            pieces.push(piece);
        }
        Ok(Self(pieces))
    }

    pub fn apply(&self, context: &Context, search: &Search, matches: &[Groups]) -> Result<String> {
        context.pay(self.0.len().saturating_mul(matches.len()) / 16)?;
        self.substitute(search, matches)
    }

    pub(super) fn substitute(&self, search: &Search, matches: &[Groups]) -> Result<String> {
        let (mut out, mut done) = (String::new(), 0);
        for groups in matches {
            let Some(Some(whole)) = groups.first() else { continue };
            out.push_str(search.text.get(done..whole.start).unwrap_or_default());
            done = whole.end;
            self.expand(search, groups, &mut out)?;
        }
        Ok(out + &search.text[done..])
    }

    pub(super) fn expand(&self, search: &Search, groups: &Groups, out: &mut String) -> Result<()> {
        for piece in &self.0 {
            match piece {
                Piece::Letter(letter) => out.push(*letter),
                Piece::Group(number) => out.push_str(search.group(groups, *number).unwrap_or_default()),
            }
            check_size(out.len())?;
        }
        Ok(())
    }
}

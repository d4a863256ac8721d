//! Seeded property tests of the parsers in this module.

use proptest::prelude::*;

use super::*;
use crate::lua::helpers::haystack::Haystack;
use crate::lua::helpers::regex::{Replacement, compile};
use crate::lua::helpers::version::Version;

const VERSION: &str = r"v?([01]:)?[0-2]{1,2}(\.[0-2]{1,2}){0,2}([-~+.]?(rc|beta|r|é|1)){0,2}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_rehearsal_finds_what_lua_finds(text in "[ab (),1]{0,12}", pattern in r"\^?([ab.]|%[aSd]|\[\^?[a-b1]+\]|%b\(\)|%f\[a\]|\(a*b?\)%1|[ab.][*+?-]){0,5}\$?") {
        let lua = Lua::new();
        let find: mlua::Function = lua.load("return function(...) return (select(2, string.find(...))) end").eval().unwrap();
        let arguments = (lua.create_string(&text).unwrap(), lua.create_string(&pattern).unwrap(), 0, false);
        prop_assert_eq!(pattern::rehearse(&lua, arguments).unwrap(), find.call::<Option<usize>>((text, pattern)).unwrap());
    }

    #[test]
    fn masking_keeps_every_place_and_rewriting_keeps_validity(source in r#"(return|x|é|--|\[=?\[|\]=?\]|["'\\\n =(){}]|do |end ){0,12}"#) {
        let code = lexer::code_only(&source);
        prop_assert!(code.len() == source.len() && code.match_indices('\n').eq(source.match_indices('\n')));
        let lua = Lua::new();
        let compiles = |source: &str| lua.load(source).into_function().is_ok();
        prop_assert!(!compiles(&source) || compiles(&lexer::without_tail_calls(&source)));
    }

    #[test]
    fn versions_are_in_one_order(texts in prop::array::uniform3(VERSION)) {
        let mut versions = texts.map(|text| Version::parse(&text).unwrap());
        versions.sort_by(Version::compare);
        let [low, middle, high] = &versions;
        prop_assert!(low.compare(middle).is_le() && middle.compare(high).is_le() && low.compare(high).is_le());
        prop_assert_eq!(low.compare(high), high.compare(low).reverse());
    }

    #[test]
    fn a_haystack_cut_anywhere_gives_back_its_bytes(bytes in prop::collection::vec(prop::sample::select(&b"a\xC3\xA9\xE2\x82\xFF"[..]), 0..8)) {
        let haystack = Haystack::new(&bytes);
        let end = haystack.text().len();
        for cut in 0..=end {
            prop_assert_eq!(&[haystack.original(0..cut), haystack.original(cut..end)].concat(), &bytes);
        }
    }

    #[test]
    fn a_replacement_with_its_backslashes_doubled_is_plain_text(text in r"[\\g<>1n$é]{0,12}") {
        let regex = compile("(a)").unwrap();
        let replacement = Replacement::parse(&regex, text.replace('\\', r"\\").as_bytes()).unwrap();
        prop_assert_eq!(replacement.expand(&regex.captures(b"a").unwrap(), &Haystack::new(b"a")), text.as_bytes());
    }
}

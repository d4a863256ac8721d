//! Tests against real SSH hosts. See docs/testing.md.

#[path = "../support/mod.rs"]
mod support;

mod harness;

fn main() -> std::process::ExitCode {
    #[rustfmt::skip]
    let areas = [
        harness::tests(),
    ];
    support::lab::runner::main(areas.into_iter().flatten().collect())
}

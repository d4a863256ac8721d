//! Tests against real SSH hosts. See docs/testing.md.

#[path = "../support/mod.rs"]
mod support;

mod conformance;
mod harness;

fn main() -> std::process::ExitCode {
    #[rustfmt::skip]
    let areas = [
        conformance::tests(),
        harness::tests(),
    ];
    support::lab::runner::main(areas.into_iter().flatten().collect())
}

//! Tests against real SSH hosts. See docs/testing.md.

#[path = "../support/mod.rs"]
mod support;

mod conformance;
mod connect;
mod harness;
mod inventory;
mod leaks;
mod secrets;

fn main() -> std::process::ExitCode {
    #[rustfmt::skip]
    let areas = [
        conformance::tests(),
        connect::tests(),
        harness::tests(),
        inventory::tests(),
        leaks::tests(),
        secrets::tests(),
    ];
    support::lab::runner::main(areas.into_iter().flatten().collect())
}

//! Tests against real SSH hosts. See docs/testing.md.

#[path = "../support/mod.rs"]
mod support;

mod conformance;
mod connect;
mod harness;
mod inventory;
mod secrets;

fn main() -> std::process::ExitCode {
    #[rustfmt::skip]
    let areas = [
        conformance::tests(),
        connect::tests(),
        harness::tests(),
        inventory::tests(),
        secrets::tests(),
    ];
    support::lab::runner::main(areas.into_iter().flatten().collect())
}

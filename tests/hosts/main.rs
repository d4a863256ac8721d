//! Tests against real SSH hosts. See docs/testing.md.

#[path = "../support/mod.rs"]
mod support;

mod accounts;
mod addresses;
mod always;
mod ansible_facts;
mod ansible_projects;
mod conformance;
mod connect;
mod dying_services;
mod editor;
mod engine;
mod examples;
mod faults;
mod files;
mod growth;
mod guards;
mod harness;
mod history;
mod host_state;
mod inventory;
mod jinja;
mod leaks;
mod locks;
mod logins;
mod logouts;
mod packages;
mod placing;
mod playbooks;
mod power_cuts;
mod privilege;
mod property;
mod redirects;
mod reports;
mod rollouts;
mod secrets;
mod shard_examples;
mod site;
mod systems;
mod terraform;
mod trees;
mod undo;
mod work_folders;
mod writes;

fn main() -> std::process::ExitCode {
    #[rustfmt::skip]
    let areas = [
        accounts::tests(),
        addresses::tests(),
        always::tests(),
        ansible_facts::tests(),
        conformance::tests(),
        connect::tests(),
        dying_services::tests(),
        editor::tests(),
        engine::tests(),
        examples::tests(),
        faults::tests(),
        files::tests(),
        growth::tests(),
        guards::tests(),
        harness::tests(),
        history::tests(),
        host_state::tests(),
        ansible_projects::tests(),
        inventory::tests(),
        jinja::tests(),
        leaks::tests(),
        locks::tests(),
        logins::tests(),
        logouts::tests(),
        packages::tests(),
        placing::tests(),
        playbooks::tests(),
        power_cuts::tests(),
        privilege::tests(),
        property::tests(),
        redirects::tests(),
        reports::tests(),
        rollouts::tests(),
        secrets::tests(),
        shard_examples::tests(),
        site::tests(),
        systems::tests(),
        terraform::tests(),
        trees::tests(),
        undo::tests(),
        work_folders::tests(),
        writes::tests(),
    ];
    support::lab::runner::main(areas.into_iter().flatten().collect())
}

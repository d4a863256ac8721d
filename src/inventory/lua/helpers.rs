//! What a Lua inventory can call to bring in hosts from elsewhere.

use std::sync::Arc;

use mlua::{Error, FromLua, IntoLua, Lua, Result, Table};

use crate::ansible::{Project, Vaults};
use crate::inventory::ansible::Originals;
use crate::inventory::draft::{ALL, Draft};
use crate::inventory::{Host, Overrides, dynamic, resolve, source, terraform};
use crate::lua::Controller;

#[derive(Default)]
struct Warnings(Vec<String>);

pub fn install(lua: &Lua, controller: &Arc<Controller>, vaults: &Arc<Vaults>) -> Result<()> {
    let (inventory, terraform) = (lua.create_table()?, lua.create_table()?);
    let (shared, project) = (controller.clone(), Arc::new(Project { vaults: vaults.clone(), ..Project::default() }));
    inventory.set("load", lua.create_function(move |lua, spec: String| load(lua, &spec, &shared, &project))?)?;

    let (folder, vaults) = (controller.folder().to_owned(), vaults.clone());
    let command = move |lua: &Lua, words: Vec<String>| {
        let (program, arguments) = words.split_first().ok_or_else(|| Error::runtime("name a program to run"))?;
        import(
            lua,
            dynamic::read_command(&dynamic::program(program, arguments, &folder), Originals::new(vaults.clone())),
        )
    };
    inventory.set("command", lua.create_function(command)?)?;

    let folder = controller.folder().to_owned();
    let outputs = move |_: &Lua, (path, workspace): (String, Option<String>)| {
        terraform::outputs(&folder.join(path), workspace.as_deref()).map_err(Error::runtime)
    };
    terraform.set("outputs", lua.create_function(outputs)?)?;

    lua.globals().raw_set("inventory", inventory)?;
    lua.globals().raw_set("terraform", terraform)
}

fn load(lua: &Lua, spec: &str, controller: &Arc<Controller>, project: &Arc<Project>) -> Result<Table> {
    // Each Lua inventory has a state of its own, so Lua's limit on recursion would never see a circle of them.
    if source::lua_file(&controller.folder().join(spec)).is_some() {
        return Err(Error::runtime("inventory.load is for other formats; bring in a Lua file with `require`"));
    }
    import(lua, source::read(spec, controller.folder(), controller, project))
}

/// The groups as a Lua inventory would list them. Data arrives merged, as each host's own, so that
/// the source's rules of precedence still hold.
fn import(lua: &Lua, draft: std::result::Result<Draft, String>) -> Result<Table> {
    let controller = crate::lua::state::controller(lua)?;
    let inventory =
        draft.and_then(|draft| resolve::resolve(draft, &Overrides::default(), &controller)).map_err(Error::runtime)?;
    if let Some(why) = inventory.hosts().iter().find_map(|host| inventory.vault_errors.get(&host.name)) {
        return Err(Error::runtime(why));
    }
    let mut warnings = lua.remove_app_data::<Warnings>().unwrap_or_default();
    warnings.0.extend_from_slice(inventory.warnings());
    lua.set_app_data(warnings);

    let entries = lua.create_table()?;
    for host in inventory.hosts() {
        entries.raw_set(&*host.name, entry(lua, host)?)?;
    }
    let groups = lua.create_table()?;
    for (name, group) in &inventory.groups {
        let ungrouped = group.hosts.iter().filter(|host| host.groups.is_empty()).map(|host| &host.name);
        let table = lua.create_table()?;
        for host in group.listed_hosts.iter().chain(ungrouped) {
            table.raw_push(entries.raw_get::<Table>(&**host)?)?;
        }
        if &**name != ALL && !group.children.is_empty() {
            table.raw_set("children", lua.create_sequence_from(group.children.iter().map(|child| &**child))?)?;
        }
        groups.raw_set(&**name, table)?;
    }
    Ok(groups)
}

fn entry(lua: &Lua, host: &Host) -> Result<Table> {
    let entry = Table::from_lua((&host.data).into_lua(lua)?, lua)?;
    entry.raw_set(1, &*host.name)?;
    Ok(entry)
}

pub fn take_warnings(lua: &Lua) -> Vec<String> {
    lua.remove_app_data::<Warnings>().unwrap_or_default().0
}

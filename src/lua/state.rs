//! A new Lua state: safe, the same in both passes, and cheap, since helpers are built on first use.

use std::cell::Cell;
use std::sync::Arc;

use mlua::{Error, Function, Lua, LuaOptions, Result, StdLib, Table};

use super::chunk::load_builtin;
use super::controller::Controller;
use super::{helpers, lazy, limits, listing};

const SCRIPT_GLOBALS: &str = "deploy.globals";
const RESOLVER: &str = "deploy.resolver";

struct Guessing(bool);

pub fn new_state(controller: &Arc<Controller>) -> Result<Lua> {
    let libraries = StdLib::COROUTINE | StdLib::TABLE | StdLib::STRING | StdLib::UTF8 | StdLib::MATH | StdLib::OS;
    // The first handle collects all garbage when it is dropped, which is wasted on a state that is about to be freed.
    let lua = Lua::clone(&Lua::new_with(libraries, LuaOptions::default())?);
    lua.set_app_data(controller.clone());
    limits::install(&lua)?;
    lua.set_named_registry_value("deploy.coroutine", lua.globals().raw_get::<Table>("coroutine")?)?;

    let native = helpers::natives(&lua)?;
    load_builtin(&lua, "standard", include_bytes!("standard.lua"))?.call::<()>((&native, controller.seed))?;
    lazy::install(&lua, &native)?;
    listing::install(&lua, &native)?;
    let (globals, resolver): (Table, Table) =
        load_builtin(&lua, "globals", include_bytes!("globals.lua"))?.call(native)?;
    lua.set_named_registry_value(SCRIPT_GLOBALS, globals)?;
    lua.set_named_registry_value(RESOLVER, resolver)?;
    Ok(lua)
}

/// `resolve(name)` is asked for each global that is not there; `names()` lists what it knows.
pub fn set_global_resolver(lua: &Lua, resolve: Function, names: Function) -> Result<()> {
    let resolver: Table = lua.named_registry_value(RESOLVER)?;
    resolver.raw_set("resolve", resolve)?;
    resolver.raw_set("names", names)
}

/// While the script is followed on guesses, a program that has not run yet is an error and does not run.
pub fn set_guessing(lua: &Lua, guessing: bool) {
    lua.set_app_data(Guessing(guessing));
}

pub fn is_guessing(lua: &Lua) -> bool {
    lua.app_data_ref::<Guessing>().is_some_and(|guessing| guessing.0)
}

thread_local! {
    static IS_CALLER_GUESSING: Cell<bool> = const { Cell::new(false) };
}

/// For work that may resolve deferred values, which have no Lua state to ask whether it is guessing.
pub fn on_behalf_of<T>(lua: &Lua, work: impl FnOnce() -> T) -> T {
    let outer = IS_CALLER_GUESSING.replace(is_guessing(lua));
    let result = work();
    IS_CALLER_GUESSING.set(outer);
    result
}

pub fn is_caller_guessing() -> bool {
    IS_CALLER_GUESSING.get()
}

/// Where users' files keep their globals.
pub fn script_globals(lua: &Lua) -> Result<Table> {
    lua.named_registry_value(SCRIPT_GLOBALS)
}

pub fn controller(lua: &Lua) -> Result<Arc<Controller>> {
    let controller = lua.app_data_ref::<Arc<Controller>>();
    controller.map(|controller| controller.clone()).ok_or_else(|| Error::runtime("this Lua state has no controller"))
}

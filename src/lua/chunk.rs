//! Lua files as functions. Each is compiled once, however many states load it.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use mlua::chunk::ChunkMode;
use mlua::{Error, Function, Lua, Result};

use super::controller::{Controller, absolute};
use super::once::OnceMap;
use super::stack::BUILTIN;
use super::{lexer, state};

struct WatchedOperands;

/// From here on, users' files are loaded through `lexer::with_watched_operands`.
pub fn watch_operands(lua: &Lua) {
    lua.set_app_data(WatchedOperands);
}

/// A user's file. A relative `path` starts at the working directory, as on the command line.
pub fn load_file(lua: &Lua, path: &Path) -> Result<Function> {
    let controller = state::controller(lua)?;
    let path = absolute(path);
    let name: Arc<str> = controller.name(&path).into();
    let is_watched = lua.app_data_ref::<WatchedOperands>().is_some();
    let compile = || compile_file(lua, &controller, &path, &name, is_watched);
    let bytecode = if is_watched { compile() } else { controller.bytecode.get_or_make(&name, compile) }?;
    lua.load(&*bytecode).set_mode(ChunkMode::Binary).set_environment(state::script_globals(lua)?).into_function()
}

/// A file that ships with the tool. It does not see the globals that scripts assign.
pub fn load_builtin(lua: &Lua, name: &str, source: &[u8]) -> Result<Function> {
    static COMPILED: LazyLock<OnceMap<String, Result<Bytes>>> = LazyLock::new(OnceMap::default);
    let name = format!("{BUILTIN}{name}");
    let bytecode = COMPILED.get_or_make(&name, || compile(lua, &name, source))?;
    lua.load(&*bytecode).set_mode(ChunkMode::Binary).into_function()
}

fn compile_file(lua: &Lua, controller: &Controller, path: &Path, name: &str, is_watched: bool) -> Result<Bytes> {
    let mut source = controller.text(path).map_err(Error::runtime)?;
    if source.starts_with("#!") {
        source.replace_range(..2, "--");
    }
    let rewritten = lexer::without_tail_calls(&source);
    let rewritten = if is_watched { lexer::with_watched_operands(&rewritten) } else { rewritten };
    // The file as written gives the syntax errors.
    compile(lua, name, rewritten.as_bytes()).or_else(|_| compile(lua, name, source.as_bytes()))
}

fn compile(lua: &Lua, name: &str, source: &[u8]) -> Result<Bytes> {
    let function = lua.load(source).set_name(format!("@{name}")).set_mode(ChunkMode::Text).into_function()?;
    Ok(function.dump(false).into())
}

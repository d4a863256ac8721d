mod errors;
mod helpers;
mod limits;
mod properties;
mod state;

use std::fs;
use std::sync::Arc;

use mlua::Lua;
use tempfile::TempDir;

use super::*;
use crate::value::Value;

struct Project(TempDir, Arc<Controller>);

impl Project {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("with space é").tempdir().unwrap();
        let controller = Controller::new(folder.path().to_owned());
        Self(folder, controller)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// Runs a file in a thread, as the engine does.
    fn run_in(&self, lua: &Lua, name: &str) -> Result<String, String> {
        let result =
            load_file(lua, &self.0.path().join(name)).and_then(|main| lua.create_thread(main)?.resume::<Value>(()));
        result.map(|value| value.to_string()).map_err(|error| describe(&self.1, &error, None))
    }

    fn run(&self, source: &str) -> Result<String, String> {
        let name = format!("{:.8}.lua", crate::value::Digest::of(source).to_string());
        let result = self.write(&name, source).run_in(&new_state(&self.1).unwrap(), &name);
        result.map_err(|error| error.replace(&name, "deploy.lua"))
    }

    fn expect(&self, cases: &[(&str, &str)]) {
        let outcomes = cases.iter().map(|(source, wanted)| (source, self.run(source), wanted));
        let wrong: Vec<_> = outcomes.filter(|(_, got, wanted)| got.as_deref() != Ok(**wanted)).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    fn expect_errors(&self, cases: &[(&str, &str)]) {
        let outcomes = cases.iter().map(|(source, wanted)| (source, self.run(source), wanted));
        let is_right = |error: &String, wanted| {
            error.contains(wanted) && !error.contains("builtin:") && !error.contains("traceback")
        };
        let wrong: Vec<_> =
            outcomes.filter(|(_, got, wanted)| !got.as_ref().is_err_and(|error| is_right(error, **wanted))).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

//! The functions that are not operations, such as `stage` and `secret.env`, from their declarations in `types/`.

pub const DECLARATIONS: [(&str, &str); 5] = [
    ("ansible.lua", include_str!("../../types/ansible.lua")),
    ("authoring.lua", include_str!("../../types/authoring.lua")),
    ("helpers.lua", include_str!("../../types/helpers.lua")),
    ("inventory.lua", include_str!("../../types/inventory.lua")),
    ("script.lua", include_str!("../../types/script.lua")),
];

pub struct Helper {
    pub name: &'static str,
    pub signature: &'static str,
    pub summary: String,
    /// Each parameter with its type, and what it returns.
    pub notes: Vec<String>,
}

impl Helper {
    pub fn is_function(&self) -> bool {
        self.name != self.signature
    }

    /// `secret` and `env`, or `host` and `get`.
    pub fn parts(&self) -> Option<(&'static str, &'static str)> {
        self.name.split_once(['.', ':'])
    }
}

/// Those for scripts and inventories.
pub fn script_helpers() -> impl Iterator<Item = Helper> {
    DECLARATIONS.iter().filter(|(file, _)| *file != "authoring.lua").flat_map(|(_, text)| declared(text))
}

pub fn helpers() -> impl Iterator<Item = Helper> {
    DECLARATIONS.iter().flat_map(|(_, text)| declared(text))
}

fn declared(text: &'static str) -> impl Iterator<Item = Helper> {
    text.split("\n\n").filter_map(|block| {
        let last = block.lines().last()?;
        let signature = last.strip_suffix(" = {}").or_else(|| last.strip_prefix("function ")?.strip_suffix(" end"))?;
        let comments = block.lines().filter_map(|line| Some(line.strip_prefix("---")?.trim()));
        let note = |line: &str| match line.split_once(' ')? {
            ("@param" | "@field", rest) => Some(rest.replacen(' ', ": ", 1)),
            ("@return", rest) => Some(format!("returns {rest}")),
            _ => None,
        };
        let helper = Helper {
            name: signature.split('(').next()?,
            signature,
            summary: comments.clone().filter(|line| !line.starts_with('@')).collect::<Vec<_>>().join(" "),
            notes: comments.filter_map(note).collect(),
        };
        // A table that only holds functions has nothing to say for itself.
        (helper.is_function() || !helper.summary.is_empty() || !helper.notes.is_empty()).then_some(helper)
    })
}

#[cfg(test)]
mod tests {
    use super::super::{Reference, inspecting, luacats};
    use crate::lua::HELPER_NAMES;

    #[test]
    fn every_global_of_a_script_has_a_type() {
        let folder = tempfile::tempdir().unwrap();
        let files = luacats::files(&Reference::load(folder.path()).unwrap());
        let types: String = files.into_iter().map(|(_, text)| text).collect();
        let globals: Vec<String> = inspecting(folder.path()).unwrap().call("global_names", ()).unwrap();
        assert!(globals.iter().any(|name| name == "guarded"));
        let standard = ["io", "load", "os", "print", "require"];
        for name in globals.iter().map(String::as_str).chain(HELPER_NAMES).filter(|name| !standard.contains(name)) {
            let forms = [format!("\n{name} = "), format!("\nfunction {name}(")];
            assert!(forms.iter().any(|form| types.contains(form)), "declare `{name}` in types/");
        }
    }
}

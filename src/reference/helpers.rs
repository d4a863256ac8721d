//! The functions that are not operations, such as `stage` and `secret.env`, from their declarations in `types/`.

pub const DECLARATIONS: [(&str, &str); 4] = [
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

pub fn helpers() -> impl Iterator<Item = Helper> {
    DECLARATIONS.iter().flat_map(|(_, text)| text.split("\n\n")).filter_map(|block| {
        let signature = block.lines().last()?.strip_prefix("function ")?.strip_suffix(" end")?;
        let comments = block.lines().filter_map(|line| Some(line.strip_prefix("---")?.trim()));
        let note = |line: &str| match line.split_once(' ')? {
            ("@param", rest) => Some(rest.replacen(' ', ": ", 1)),
            ("@return", rest) => Some(format!("returns {rest}")),
            _ => None,
        };
        Some(Helper {
            name: signature.split_once('(')?.0,
            signature,
            summary: comments.clone().filter(|line| !line.starts_with('@')).collect::<Vec<_>>().join(" "),
            notes: comments.filter_map(note).collect(),
        })
    })
}

//! The crate's imports point one way. The paths in each file are followed to the module that defines what they name.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

/// Each module at the top of `src` imports only those before it, so no two of them can form a circle.
const LAYERS: &str = "
    disk memory text work path_text crypt source value event prompt
    secrets connect shell
    document
    lua
    template
    ansible
    inventory
    model
    script
    engine
    fleet report saved_plan reference starter
    cli";

/// The segments of a path, such as `crate`, `engine` and `plan`.
type Name = Vec<String>;

/// What one file says, apart from its tests.
#[derive(Default)]
struct Module {
    children: BTreeSet<String>,
    /// The path behind each name that a `use` brings in.
    imports: BTreeMap<String, Name>,
    reexports: Vec<Name>,
    /// The paths in its code and in its private imports.
    uses: Vec<Name>,
}

impl Module {
    fn import(&mut self, mut path: Name, tree: &UseTree, is_public: bool) {
        let (last, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree, is_public);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|item| self.import(path.clone(), item, is_public));
            }
            UseTree::Glob(_) => panic!("`use {}::*` hides what is imported; name each item", path.join("::")),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(name) => (&name.ident, Some(name.rename.to_string())),
        };
        if last != "self" {
            path.push(last.to_string());
        }
        self.imports.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        if is_public { &mut self.reexports } else { &mut self.uses }.push(path);
    }

    /// A macro's arguments have no grammar, so any words that `::` joins count as a path.
    fn scan(&mut self, tokens: TokenStream) {
        let mut colons = 0;
        for token in tokens {
            match (&token, self.uses.last_mut()) {
                (TokenTree::Ident(word), Some(path)) if colons == 2 => path.push(word.to_string()),
                (TokenTree::Ident(word), _) => self.uses.push(vec![word.to_string()]),
                (TokenTree::Group(group), _) => self.scan(group.stream()),
                _ => {}
            }
            colons = if matches!(token, TokenTree::Punct(sign) if sign.as_char() == ':') { colons + 1 } else { 0 };
        }
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let is_condition = attribute.path().is_ident("cfg");
        attribute.path().is_ident("test")
            || is_condition && attribute.parse_args::<syn::Ident>().is_ok_and(|word| word == "test")
    })
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(syn::ItemMod { attrs, .. })
            | Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Use(syn::ItemUse { attrs, .. })
                if is_for_tests(attrs) => {}
            Item::Mod(child) => {
                assert!(child.content.is_none(), "give `mod {}` a file, so that its imports are checked", child.ident);
                self.children.insert(child.ident.to_string());
            }
            Item::Use(import) => self.import(Vec::new(), &import.tree, !matches!(import.vis, Visibility::Inherited)),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.uses.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(call.tokens.clone());
    }
}

struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn ours() -> Self {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        Self::read(|file| std::fs::read_to_string(src.join(file)).ok())
    }

    fn read(text_of: impl Fn(&str) -> Option<String>) -> Self {
        let (mut modules, mut unread) = (BTreeMap::new(), vec![vec!["crate".to_owned()]]);
        while let Some(name) = unread.pop() {
            let stem = if name.len() == 1 { "lib".to_owned() } else { name[1..].join("/") };
            let text = text_of(&format!("{stem}.rs")).or_else(|| text_of(&format!("{stem}/mod.rs")));
            let mut module = Module::default();
            module.visit_file(&syn::parse_file(&text.expect(&stem)).expect(&stem));
            unread.extend(module.children.iter().map(|child| [&name[..], std::slice::from_ref(child)].concat()));
            modules.insert(name, module);
        }
        Self(modules)
    }

    /// The full name of what `path` means in the module `from`, through every `use` on the way.
    fn resolve(&self, from: &[String], path: &[String]) -> Name {
        let (Some(module), [first, rest @ ..]) = (self.0.get(from), path) else { return [from, path].concat() };
        // A function may share its name with a module or a crate, but only those have anything after them.
        let import = module.imports.get(first).filter(|import| import[0] != *first || rest.is_empty());
        match (first.as_str(), import) {
            ("crate", _) => self.resolve_inside(&from[..1], rest),
            ("self", _) => self.resolve_inside(from, rest),
            ("super", _) => self.resolve_inside(&from[..from.len() - 1], rest),
            (_, Some(import)) if import.len() > 1 && (rest.is_empty() || !module.children.contains(first)) => {
                self.resolve(from, &[import, rest].concat())
            }
            _ if module.children.contains(first) => self.resolve_inside(&[from, &path[..1]].concat(), rest),
            _ => path.to_vec(),
        }
    }

    /// After `::`, a name that is neither imported nor a module is one that `module` defines.
    fn resolve_inside(&self, module: &[String], path: &[String]) -> Name {
        let found = &self.0[module];
        match path.first() {
            Some(first) if first == "super" || found.children.contains(first) || found.imports.contains_key(first) => {
                self.resolve(module, path)
            }
            _ => [module, path].concat(),
        }
    }

    /// Each module in `layer`, with the full name of each thing that it uses or passes on.
    fn named_in(&self, layer: &str) -> BTreeSet<(&Name, Name)> {
        let modules = self.0.iter().filter(|(name, _)| layer_of(name) == Some(layer));
        let named = modules.flat_map(|(name, module)| {
            module.uses.iter().chain(&module.reexports).map(move |path| (name, self.resolve(name, path)))
        });
        let named: BTreeSet<_> = named.collect();
        assert!(!named.is_empty(), "there is no src/{layer}");
        named
    }

    /// Where `layer` names something that starts with one of `banned`.
    fn mentions(&self, layer: &str, banned: &[&str]) -> Vec<String> {
        // One word alone is a variable.
        let is_banned = |name: &Name| banned.iter().any(|start| name.join("::").starts_with(&format!("{start}::")));
        let found = self.named_in(layer).into_iter().filter(|(_, name)| is_banned(name));
        found.map(|(module, name)| describe([module, &name])).collect()
    }

    fn back_edges(&self, layers: &str) -> Vec<String> {
        let order: Vec<&str> = layers.split_whitespace().collect();
        let rank = |layer: &str| {
            order.iter().position(|known| *known == layer).unwrap_or_else(|| panic!("add `{layer}` to LAYERS"))
        };
        let mut found = Vec::new();
        for layer in &self.0[&vec!["crate".to_owned()]].children {
            let own_rank = rank(layer);
            let is_later = |name: &Name| layer_of(name).is_some_and(|other| rank(other) > own_rank);
            let edges = self.named_in(layer).into_iter().filter(|(_, name)| is_later(name));
            found.extend(edges.map(|(module, name)| describe([module, &name])));
        }
        found
    }

    /// The other modules that define what `name` uses. To declare a module or to re-export from it is no use of it.
    fn needs(&self, name: &Name) -> BTreeSet<&Name> {
        let items = self.0[name].uses.iter().map(|path| self.resolve(name, path));
        let homes = items.filter(|item| !self.0.contains_key(item)).filter_map(|item| {
            (1..item.len()).rev().find_map(|length| self.0.get_key_value(&item[..length])).map(|(home, _)| home)
        });
        homes.filter(|home| *home != name).collect()
    }

    /// The shortest circle through each file of `layer` that is on one.
    fn circles(&self, layer: &str) -> BTreeSet<String> {
        let files = self.0.keys().filter(|name| layer_of(name) == Some(layer));
        let needs: BTreeMap<_, _> = files.map(|name| (name, self.needs(name))).collect();
        assert!(!needs.is_empty(), "there is no src/{layer}");
        let circle_through = |start| {
            let (mut routes, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
            while let Some(mut route) = routes.pop_front() {
                let Some(next) = needs.get(route[route.len() - 1]) else { continue };
                if next.contains(start) {
                    // Each file on a circle then gives the same text for it.
                    let least = (0..route.len()).min_by_key(|place| route[*place])?;
                    route.rotate_left(least);
                    route.push(route[0]);
                    return Some(describe(route));
                }
                let unseen = next.iter().filter(|name| seen.insert(**name));
                routes.extend(unseen.map(|name| [&route[..], &[*name]].concat()));
            }
            None
        };
        needs.keys().copied().filter_map(circle_through).collect()
    }
}

fn layer_of(name: &Name) -> Option<&str> {
    name.get(1).filter(|_| name[0] == "crate").map(String::as_str)
}

fn describe<'a>(route: impl IntoIterator<Item = &'a Name>) -> String {
    route.into_iter().map(|name| name.join("::").replace("crate::", "")).collect::<Vec<_>>().join(" -> ")
}

#[track_caller]
fn expect_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<String> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn each_layer_imports_only_those_before_it() {
    expect_none(Crate::ours().back_edges(LAYERS));
}

#[test]
fn the_engine_and_the_model_never_name_mlua() {
    let ours = Crate::ours();
    for layer in ["engine", "model"] {
        expect_none(ours.mentions(layer, &["mlua"]));
    }
}

#[test]
fn the_model_does_no_io() {
    expect_none(Crate::ours().mentions("model", &["std::fs", "std::process", "std::net", "std::env", "tokio"]));
}

#[test]
fn the_engines_files_form_no_circle() {
    expect_none(Crate::ours().circles("engine"));
}

#[test]
fn a_fault_is_found_however_its_path_is_written() {
    let files = BTreeMap::from([
        ("lib.rs", "mod low; mod high;"),
        (
            "low.rs",
            "pub use mlua::Table; fn f() { format!(\"{}\", crate::high::A); } #[test] fn t() { crate::high::B; }",
        ),
        ("high/mod.rs", "mod a; mod b; mod c; mod inner; pub use a::A; pub use c::C; struct Top(C);"),
        ("high/a.rs", "use super::inner::{self}; use std::{fs, fmt}; fn f() { inner::walk(); fs::read(); }"),
        ("high/b.rs", "use crate::low::Table as T; use super::{A, Top}; // std::fs::write"),
        ("high/c.rs", "fn f(_: super::Top) {}"),
        ("high/inner/mod.rs", "mod walk; pub use walk::walk;"),
        ("high/inner/walk.rs", "use super::super::A as Other; #[cfg(test)] mod tests { use crate::high::b::B; }"),
    ]);
    let sample = Crate::read(|file| files.get(file).map(ToString::to_string));
    assert_eq!(sample.back_edges("low high"), ["low -> high::a::A"]);
    assert_eq!(sample.mentions("high", &["mlua", "std::fs"]), ["high::a -> std::fs::read", "high::b -> mlua::Table"]);
    assert_eq!(
        Vec::from_iter(sample.circles("high")),
        ["high -> high::c -> high", "high::a -> high::inner::walk -> high::a"]
    );
}

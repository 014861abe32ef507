//! Reads `src`, and works out which module uses what.

use std::{collections::BTreeMap, fs, path::Path};

use syn::visit::{self, Visit};

/// `["fleet", "apply"]`, from the root of the crate. A path into another crate begins with that crate's name.
pub type Name = Vec<String>;

/// What one file says, leaving out its tests.
#[derive(Default)]
pub struct Module {
    /// Each path in its code and in its private `use` lines, as written.
    pub paths: Vec<Name>,
    /// Each path in its `pub use` lines, as written.
    pub exports: Vec<Name>,
    pub strings: Vec<String>,
}

pub struct Crate {
    pub modules: BTreeMap<Name, Module>,
}

impl Crate {
    pub fn read() -> Self {
        let mut modules = BTreeMap::new();
        read_module(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new(), &mut modules);
        Self { modules }
    }

    /// The modules that define what this one uses. Only to pass a name on with `pub use` is not to use it.
    pub fn used_by(&self, name: &Name) -> Vec<Name> {
        let module = &self.modules[name];
        let is_also_used = |export: &&Name| module.paths.iter().any(|path| path.first() == export.last());
        let paths = module.paths.iter().chain(module.exports.iter().filter(is_also_used));
        paths.filter_map(|path| self.absolute(name, path)).map(|path| self.home(&path)).collect()
    }

    /// `None` for a path that does not lead into this crate.
    fn absolute(&self, from: &Name, path: &[String]) -> Option<Name> {
        let (first, rest) = path.split_first()?;
        match first.as_str() {
            "crate" => Some(rest.to_vec()),
            "self" => Some([from, rest].concat()),
            "super" => {
                let steps = path.iter().take_while(|step| *step == "super").count();
                Some([&from[..from.len() - steps], &path[steps..]].concat())
            }
            _ => self.modules.contains_key(&[from, &path[..1]].concat()).then(|| [from, path].concat()),
        }
    }

    /// The module in which this item is defined, behind any `use` lines that pass it on.
    fn home(&self, path: &[String]) -> Name {
        let depth = (0..=path.len()).rfind(|depth| self.modules.contains_key(&path[..*depth])).unwrap_or(0);
        let name = path[..depth].to_vec();
        let module = &self.modules[&name];
        for passed_on in module.exports.iter().chain(&module.paths) {
            if passed_on.last() == path.get(depth)
                && let Some(origin) = self.absolute(&name, passed_on)
                && origin != path[..=depth]
            {
                return self.home(&origin);
            }
        }
        name
    }
}

/// `place` is `src/fleet` for `src/fleet/mod.rs`, and `src/log` for `src/log.rs`.
fn read_module(place: &Path, name: Name, modules: &mut BTreeMap<Name, Module>) {
    let candidates = [place.join("lib.rs"), place.join("mod.rs"), place.with_extension("rs")];
    let code = candidates.iter().find_map(|file| fs::read_to_string(file).ok()).expect("a file for each module");
    let file = syn::parse_file(&code).expect("valid Rust");
    let mut module = Module::default();
    for item in &file.items {
        match item {
            syn::Item::Mod(child) if is_for_tests(&child.attrs) => {}
            syn::Item::Mod(child) if child.content.is_none() => {
                let child = child.ident.to_string();
                read_module(&place.join(&child), [&name[..], &[child]].concat(), modules);
            }
            // An inline module only groups re-exports, and its `super` is this file.
            syn::Item::Mod(_) => {}
            item => module.visit_item(item),
        }
    }
    modules.insert(name, module);
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let mut conditions = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    conditions.any(|list| list.path.is_ident("cfg") && list.tokens.to_string().contains("test"))
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_private = matches!(item.vis, syn::Visibility::Inherited);
        flatten(&item.tree, Vec::new(), if is_private { &mut self.paths } else { &mut self.exports });
    }

    /// `pub(super)` is no use of the parent.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let steps: Name = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        // A lone lowercase word is a variable, even if a module has the same name.
        if steps.len() > 1 || steps[0].starts_with(char::is_uppercase) {
            self.paths.push(steps);
        }
        visit::visit_path(self, path);
    }

    fn visit_lit_str(&mut self, text: &syn::LitStr) {
        self.strings.push(text.value());
    }

    /// Looks into macros that take expressions, such as `format!`.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments =
            call.parse_body_with(syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated);
        for argument in arguments.iter().flatten() {
            self.visit_expr(argument);
        }
        self.visit_path(&call.path);
    }
}

/// Turns `a::{b, c::d}` into `a::b` and `a::c::d`.
fn flatten(tree: &syn::UseTree, prefix: Name, paths: &mut Vec<Name>) {
    let then = |step: &syn::Ident| [&prefix[..], &[step.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => flatten(&path.tree, then(&path.ident), paths),
        syn::UseTree::Name(name) => paths.push(then(&name.ident)),
        syn::UseTree::Rename(rename) => paths.push(then(&rename.ident)),
        syn::UseTree::Glob(_) => paths.push(prefix),
        syn::UseTree::Group(group) => {
            for tree in &group.items {
                flatten(tree, prefix.clone(), paths);
            }
        }
    }
}

//! The imports of Python, the paths of attributes that lead to a module, and the strings that do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use messages::refile::Tie;

use super::modules::{Found, Modules, beneath, dotted, name_of};
use super::{Passage, Review, call_around, callee, kind_of_string, last_name};
use crate::Dialect;
use crate::names::{among, is_identifier};
use crate::relocate::imports::{Import, Item, imports};
use crate::relocate::paths::{dir_of, route};
use crate::scopes::Scopes;
use crate::source::{Node, Source};
use crate::text::{comment_of, has_comments, insertion, without_items};

const IMPORTERS: &str =
    "import_module __import__ find_spec importorskip run_module import_string resolve_name";
const PATCHERS: [&str; 5] =
    ["patch", "patch.dict", "patch.multiple", "monkeypatch.setattr", "monkeypatch.delattr"];
const LISTERS: &str = "iter_modules walk_packages";

/// A name that an import binds to a module.
struct Binding {
    module: PathBuf,
    /// For `import a.b`: the directory that holds `a`, and the first name of the new import.
    plain: Option<(PathBuf, String)>,
}

struct File<'a> {
    source: &'a Source,
    scopes: Scopes<'a>,
    modules: &'a Modules<'a>,
    path: &'a Path,
    new_path: PathBuf,
    /// By variable.
    bindings: BTreeMap<usize, Vec<Binding>>,
    /// The attributes whose meaning is known.
    followed: BTreeSet<usize>,
    review: Review,
}

pub fn review(path: &Path, source: &Source, modules: &Modules) -> Review {
    let (scopes, new_path, review) = (Scopes::of(source), modules.moves().after(path), Review::of(source));
    let (bindings, followed) = Default::default();
    let mut file = File { source, scopes, modules, path, new_path, bindings, followed, review };
    let all = imports(source);
    let with_dots =
        all.iter().filter(|it| it.statement.kind() == "import_statement" && it.module().contains('.'));
    let keep_prefix = BTreeSet::from_iter(with_dots.flat_map(|import| &import.items).map(|item| item.local));
    for import in &all {
        file.review.settled.push(import.statement.bytes());
        match import.statement.kind() {
            "import_statement" => file.import(import, &keep_prefix),
            _ => file.import_from(import),
        }
    }
    for (variable, bindings) in std::mem::take(&mut file.bindings) {
        let reads = file.scopes.variables[variable].uses.iter().filter(|found| found.reads());
        for node in Vec::from_iter(reads.map(|found| found.node)) {
            file.follow(node, &bindings);
        }
    }
    for node in source.root().descendants() {
        match node.kind() {
            "string" => file.string(node),
            "comment" => file.review.passages.push((node.bytes(), Passage::Prose)),
            "call" => file.call(node),
            "identifier" => file.name(node),
            _ => {}
        }
    }
    file.review
}

impl<'a> File<'a> {
    /// The module that an import names, and its root if it is absolute. `within` is a name that is sought in it.
    fn resolve(&mut self, path: Node, name: &str, within: &[&str]) -> Option<(PathBuf, Option<PathBuf>)> {
        let (modules, rest) = (self.modules, name.trim_start_matches('.'));
        if rest.len() < name.len() {
            return Some((beneath(self.path.ancestors().nth(name.len() - rest.len())?, rest), None));
        }
        let found = modules.before.find(self.path, name);
        let is_doubtful = match &found {
            Found::At(root) => return Some((beneath(root, name), Some(root.clone()))),
            Found::Perhaps(roots) => {
                let mut all = roots.iter().map(|root| beneath(root, name));
                all.any(|module| {
                    modules.after(&module) != module
                        || within.iter().any(|it| modules.is_moved(&module.join(it)))
                })
            }
        };
        // The moved module may come to hide a dependency.
        if is_doubtful || matches!(modules.after.find(&self.new_path, name), Found::At(_)) {
            self.review.leave(path, Tie::Unresolved);
        }
        None
    }

    /// How this file will name a module that has a new place or not, in the style of the old name.
    fn spell(&self, module: &Path, root: Option<&Path>) -> Option<String> {
        let (tree, importer) = (&self.modules.after, &self.new_path);
        let root = root.map(|root| self.modules.moves().after(root));
        let relative = || tree.relative(importer, module, !self.modules.before.is_in_package(self.path));
        root.is_none().then(relative).flatten().or_else(|| tree.absolute(importer, module, root.as_deref()))
    }

    /// Returns the new name.
    fn respell(&mut self, path: Node, module: &Path, root: Option<&Path>) -> Option<String> {
        let (old, new_module) = (path.text(), self.modules.after(module));
        let dots = old.len() - old.trim_start_matches('.').len();
        let base = root.or(self.new_path.ancestors().nth(dots));
        let is_found = |root: &Path| self.modules.after.find(&self.new_path, old) == Found::At(root.into());
        let stays_in_package =
            || base.is_some_and(|dir| self.modules.after.is_in_package(dir)) || self.new_path == self.path;
        let still_leads_there = base.is_some_and(|base| beneath(base, old) == new_module)
            && root.map_or_else(stays_in_package, is_found);
        let new = if still_leads_there { Some(old.into()) } else { self.spell(&new_module, root) };
        if new.is_none() {
            self.review.leave(path, Tie::Unresolved);
        }
        new
    }

    fn bind(&mut self, item: &Item, binding: Binding) {
        let name = item.node.child("alias").or(item.node.first());
        if let Some(variable) = name.and_then(|name| self.scopes.at(name)?.variable) {
            self.bindings.entry(variable).or_default().push(binding);
        }
    }

    /// `import a.b`, and `import a.b as c`.
    fn import(&mut self, import: &Import, keep_prefix: &BTreeSet<&str>) {
        let (path, item) = (import.path, &import.items[0]);
        let Some((module, Some(root))) = self.resolve(path, path.text(), &[]) else { return };
        self.review.imports.push((module.clone(), import.loads()));
        let Some(mut new) = self.respell(path, &module, Some(&root)) else { return };
        if item.node.kind() == "aliased_import" {
            self.bind(item, Binding { module, plain: None });
        } else if !keep_prefix.contains(item.local) && new != item.local {
            new = format!("{new} as {}", item.local);
            self.bind(item, Binding { module, plain: None });
        } else {
            let first = new.split('.').next().unwrap_or_default().to_owned();
            let is_taken = |variable: &crate::scopes::Variable| {
                variable.name == first
                    && !(keep_prefix.contains(&*first) && variable.kind == crate::scopes::Kind::Import)
            };
            if first != item.local && self.scopes.variables.iter().any(is_taken) {
                self.review.leave(path, Tie::Unresolved);
            }
            self.bind(item, Binding { module: root.join(item.local), plain: Some((root, first)) });
        }
        self.review.replace(path.bytes(), path.text(), new);
    }

    /// `from a import b`, where `b` may be a module too.
    fn import_from(&mut self, import: &Import) {
        let (path, modules) = (import.path, self.modules);
        let names = Vec::from_iter(import.items.iter().map(|item| item.name));
        let Some((package, root)) = self.resolve(path, path.text(), &names) else { return };
        let (mut leaving, new_package) = (Vec::new(), modules.after(&package));
        let mut takes_members = import.is_star;
        for item in &import.items {
            let module = package.join(item.name);
            if !modules.is_submodule(&module) {
                takes_members = true;
                continue;
            }
            self.review.imports.push((module.clone(), import.loads()));
            let new = modules.after(&module);
            self.bind(item, Binding { module, plain: None });
            if dotted(&[name_of(&new).into()]).is_none() {
                self.review.leave(item.node, Tie::Unresolved);
                continue;
            }
            let new_item = match name_of(&new) {
                name if name == item.name => item.node.text().into(),
                name if name == item.local => name.into(),
                name => format!("{name} as {}", item.local),
            };
            match dir_of(&new) == new_package && (modules.after.has(&new_package) || root.is_none()) {
                true => self.review.replace(item.node.bytes(), item.node.text(), new_item),
                false => leaving.push((item.node, self.statement_for(&new, root.as_deref(), &new_item))),
            }
        }
        self.review.imports.extend(takes_members.then(|| (package.clone(), import.loads())));
        let Some(statements) = leaving.iter().map(|(_, text)| text.clone()).collect::<Option<Vec<_>>>()
        else {
            return self.review.leave(path, Tie::Unresolved);
        };
        let (statement, source) = (import.statement, self.source);
        let is_alone = source.starts_line(statement.start())
            && source.end_with_comment(statement) == source.line_end(statement.end());
        let separator = if is_alone {
            [source.newline(), source.indent_at(statement.start())].concat()
        } else {
            "; ".into()
        };
        if !leaving.is_empty() && leaving.len() == import.items.len() {
            return self.replace_import(import, &statements, &separator);
        }
        if let Some(new) = self.respell(path, &package, root.as_deref()) {
            self.review.replace(path.bytes(), path.text(), new);
        }
        if !leaving.is_empty() {
            let items = Vec::from_iter(import.items.iter().map(|item| item.node));
            self.review
                .edits
                .extend(without_items(&items, |item| leaving.iter().any(|(node, _)| *node == item)));
            let end = if is_alone { source.line_end(statement.end()) } else { statement.end() };
            for ((item, _), text) in leaving.iter().zip(statements) {
                let comment = comment_of(&items, *item).filter(|_| is_alone);
                let comment = comment.map(|comment| format!("  {comment}")).unwrap_or_default();
                self.review.edits.push(insertion(end, format!("{separator}{text}{comment}")));
            }
        }
    }

    /// Puts other statements in an import's place, and keeps the comments that are in it.
    fn replace_import(&mut self, import: &Import, statements: &[String], separator: &str) {
        let (statement, path) = (import.statement, import.path);
        let parts = statements[0].strip_prefix("from ").and_then(|rest| rest.split_once(" import "));
        if let (Some((package, new)), [item], true) = (parts, &import.items[..], has_comments(statement)) {
            self.review.replace(path.bytes(), path.text(), package.into());
            return self.review.replace(item.node.bytes(), item.node.text(), new.into());
        }
        let source = self.source;
        let line_break = [source.newline(), source.indent_at(statement.start())].concat();
        let comments = statement.parts().filter(|part| part.kind() == "comment");
        let comments = comments.filter(|_| source.starts_line(statement.start()));
        let above = String::from_iter(comments.flat_map(|comment| [comment.text().trim_end(), &line_break]));
        self.review.replace(statement.bytes(), statement.text(), above + &statements.join(separator));
    }

    fn statement_for(&self, module: &Path, root: Option<&Path>, item: &str) -> Option<String> {
        let whole = self.spell(module, root)?;
        let package = whole.strip_suffix(name_of(module))?;
        Some(match package.trim_end_matches('.') {
            _ if package.is_empty() => format!("import {item}"),
            "" => format!("from {package} import {item}"),
            package => format!("from {package} import {item}"),
        })
    }

    /// Respells `a.b.c`, where `a` is bound to a module and the attributes are its submodules.
    fn follow(&mut self, name: Node<'a>, bindings: &[Binding]) {
        let modules = self.modules;
        let Some(binding) = bindings.first() else { return };
        let (mut module, mut chain) = (binding.module.clone(), name);
        while chain.role() == ("attribute", "object") {
            let member = module.join(chain.up().child_text("attribute"));
            self.followed.insert(chain.up().id);
            if !modules.is_submodule(&member) {
                break;
            }
            (module, chain) = (member, chain.up());
        }
        self.review.settled.push(chain.bytes());
        let new_module = modules.after(&module);
        // `import a.b.c` loads `a.b` too, but only while `c` is in it.
        let is_left =
            |[old, new]: &[PathBuf; 2]| dir_of(old).starts_with(&module) && !new.starts_with(&module);
        if binding.plain.is_some() && modules.moved.as_ref().is_some_and(is_left) {
            return self.review.leave(name, Tie::Unresolved);
        }
        let firsts =
            BTreeSet::from_iter(bindings.iter().filter_map(|it| Some(it.plain.as_ref()?.1.as_str())));
        let new = match &binding.plain {
            Some((root, _)) if firsts.iter().any(|first| *first != name.text()) => {
                let new = modules.after.absolute(&self.new_path, &new_module, Some(root));
                new.filter(|new| firsts.contains(new.split('.').next().unwrap_or_default()))
            }
            _ if new_module == module || chain == name => return,
            _ => match route(&modules.after(&binding.module), &new_module) {
                (0, names) => dotted(&[vec![name.text().into()], names].concat()),
                _ => None,
            },
        };
        match new.filter(|_| bindings.iter().all(|other| other.module == binding.module)) {
            Some(new) => self.review.replace(chain.bytes(), chain.text(), new),
            None => self.review.leave(name, Tie::Unresolved),
        }
    }

    fn name(&mut self, node: Node) {
        if self.new_path != self.path && self.depends_on_own_path(node) {
            self.review.leave(node, Tie::OwnPath);
        }
        let Some([old, _]) = self.modules.moved.as_ref().filter(|[old, _]| name_of(old) == node.text())
        else {
            return;
        };
        // A package gets its submodule as a member, whoever imports that.
        let may_mean_it = match node.role() {
            ("attribute", "attribute") => {
                !self.followed.contains(&node.up().id)
                    && last_name(node.up().child_text("object")) == name_of(dir_of(old))
            }
            _ => {
                self.is_package_of(old) && self.scopes.at(node).is_some_and(|found| found.variable.is_none())
            }
        };
        if may_mean_it && self.modules.is_moved(old) && self.modules.is_submodule(old) {
            self.review.leave(node, Tie::Unresolved);
        }
    }

    fn is_package_of(&self, module: &Path) -> bool {
        super::module_of(self.path) == dir_of(module)
    }

    fn depends_on_own_path(&self, node: Node) -> bool {
        let changes_directory = self.modules.moves().changes_directory(self.path);
        let calls =
            || node.lineage().take(6).filter(|outer| outer.kind() == "call").map(callee).map(last_name);
        match node.text() {
            _ if node.field() == "attribute" => false,
            "__package__" | "__path__" => changes_directory,
            "__spec__" => true,
            "__file__" => {
                let is_parent = |outer: Node| outer.child_text("attribute").starts_with("parent");
                let only_gives_directory =
                    calls().any(|name| name == "dirname") || node.lineage().take(7).any(is_parent);
                changes_directory || !only_gives_directory
            }
            // These work under any name. A setting that names the logger is found as text.
            "__name__" => {
                let is_harmless = (node.up().kind() == "comparison_operator"
                    && node.up().text().contains("__main__"))
                    || is_module_key(node)
                    || node.up().kind() == "interpolation" && node.inside(&["raise_statement"]).is_some()
                    || calls().next().is_some_and(|name| among("getLogger get_logger", name));
                !is_harmless && super::module_of(&self.new_path) != super::module_of(self.path)
            }
            _ => false,
        }
    }

    fn string(&mut self, string: Node) {
        let (Some(open), Some(close)) = (string.parts().next(), string.parts().last()) else { return };
        let inside = open.end()..close.start().max(open.end());
        let text = &self.source.text[inside.clone()];
        if string.up().kind() == "expression_statement" {
            return self.review.passages.push((inside, Passage::Prose));
        }
        let is_dotted =
            text.trim_start_matches('.').split('.').all(|name| is_identifier(name, Dialect::Python));
        let call = call_around(string).filter(|_| string.up().first() == Some(string)).map(callee);
        let is_patched =
            |callee: &str| PATCHERS.iter().any(|it| callee == *it || callee.ends_with(&format!(".{it}")));
        let names_module = call
            .is_some_and(|callee| among(IMPORTERS, last_name(callee)) && callee != "__import__")
            || is_module_key(string);
        let is_respelled = is_dotted
            && !text.starts_with('.')
            && (names_module || call.is_some_and(is_patched))
            && self.dotted_path(inside.start, text, names_module);
        if is_respelled {
            return self.review.settled.push(inside);
        }
        if let Some([old, _]) = self.modules.moved.as_ref().filter(|[old, _]| self.modules.is_moved(old)) {
            // As in `getattr(package, "module")`, and in the package's `__all__`.
            let is_member = call_around(string)
                .and_then(|_| string.up().first())
                .is_some_and(|first| last_name(first.text()) == name_of(dir_of(old)));
            let is_listed = self.is_package_of(old) && !self.modules.is_imported_by_package;
            if text == name_of(old) && (is_member || is_listed) && self.modules.is_submodule(old) {
                self.review.leave(string, Tie::InString);
            }
        }
        let depends = text.starts_with('.') && call.is_some_and(|it| among(IMPORTERS, last_name(it)));
        if depends && self.modules.moves().changes_directory(self.path) {
            self.review.leave(string, Tie::OwnPath);
        }
        self.review.passages.push((inside, kind_of_string(string)));
    }

    /// Respells the module that a path such as `a.b.function` starts with. Returns whether that is known.
    fn dotted_path(&mut self, start: usize, text: &str, names_module: bool) -> bool {
        let modules = self.modules;
        let ends = text.match_indices('.').map(|(at, _)| at).chain(names_module.then_some(text.len()));
        let found = ends.rev().find_map(|end| match modules.before.find(self.path, &text[..end]) {
            Found::At(root) if modules.before.has(&beneath(&root, &text[..end])) => {
                Some((&text[..end], root))
            }
            _ => None,
        });
        let Some((old, root)) = found else { return false };
        let module = beneath(&root, old);
        let next = text[old.len()..].split('.').nth(1).map(|name| module.join(name));
        let is_ambiguous = next.is_some_and(|member| modules.is_moved(&member))
            || (!names_module && modules.is_moved(&module) && !modules.is_submodule(&module));
        let new = match modules.after(&module) {
            same if same == module => Some(old.to_owned()),
            new => modules.after.absolute(&self.new_path, &new, Some(&root)),
        };
        match new.filter(|_| !is_ambiguous) {
            Some(new) => self.review.replace(start..start + old.len(), old, new),
            None => self.review.left.push((start, Tie::Mocked)),
        }
        true
    }

    /// An import whose name is made at run time.
    fn call(&mut self, call: Node) {
        let name = last_name(callee(call));
        let Some(ends) = &self.modules.moved else { return };
        let is_near = || ends.iter().any(|module| module.starts_with(dir_of(self.path)));
        if among(LISTERS, name) {
            let is_named = ends.iter().any(|module| self.source.text.contains(name_of(dir_of(module))));
            self.review.left.extend((is_near() || is_named).then_some((call.start(), Tie::Computed)));
        }
        let first = call.child("arguments").and_then(Node::first).filter(|_| among(IMPORTERS, name));
        let is_literal =
            |node: &Node| node.kind() == "string" && !node.children().any(|it| it.kind() == "interpolation");
        let Some(first) = first.filter(|first| !is_literal(first)) else { return };
        self.review.loads_anything = true;
        // An absolute start is found as text, wherever the name is put together.
        let is_relative = ["\".", "'.", "__name__", "__package__"].iter().any(|it| call.text().contains(it));
        let starts_here = first.descendants().find(|node| node.is(&["string_content", "identifier"]));
        let starts_here = starts_here.is_some_and(|node| node.text().starts_with(['.', '_']));
        if is_relative && starts_here && (is_near() || self.modules.moves().changes_directory(self.path)) {
            self.review.leave(first, Tie::Computed);
        }
    }
}

fn is_module_key(node: Node) -> bool {
    node.field() == "subscript" && node.up().first().is_some_and(|table| table.text() == "sys.modules")
}

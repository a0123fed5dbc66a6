//! Tells from a diagnostic's words which module it is about.

use std::path::Path;

use super::Diagnostic;

/// How TypeScript and ty begin to say that a module is missing, or lacks a name.
const OPENINGS: [&str; 6] = [
    "Cannot find module ",
    "Cannot resolve imported module ",
    "Cannot find module or type declarations for side-effect import of ",
    "File ",
    "Module ",
    "'\"",
];
/// These stand for their directory.
const INDEXES: [&str; 2] = ["index", "__init__"];

/// Whether it says that a module is missing or lacks a name, and spells that module as the file could be.
pub(super) fn is_about_module(item: &Diagnostic, file: &Path) -> bool {
    let message = item.message.as_str();
    OPENINGS.iter().any(|opening| message.starts_with(opening)) && quotes(message, file)
}

fn quotes(message: &str, file: &Path) -> bool {
    let (path, extension) = (file.to_string_lossy(), file.extension().unwrap_or_default().to_string_lossy());
    let own = last_parts(&path, &extension);
    let mut quoted = message.split(['`', '\'']).skip(1).step_by(2).map(|it| it.trim_matches('"'));
    let module = quoted.next().unwrap_or_default();
    // Python imports a module as its package's member too.
    let member = quoted.next().filter(|_| extension.starts_with("py")).map(|name| format!("{module}.{name}"));
    [module].into_iter().chain(member.as_deref()).any(|spelled| {
        let parts = last_parts(spelled, &extension);
        !parts.is_empty() && own.starts_with(&parts)
    })
}

/// A module's name, and then that of what holds it, if the spelling has that and it is no alias.
fn last_parts<'a>(spelled: &'a str, extension: &str) -> Vec<&'a str> {
    let parts = spelled.rsplit(['.', '/', '\\']).filter(|part| !part.is_empty());
    let says_nothing = |part: &&str| [extension, "js", "d"].contains(part) || INDEXES.contains(part);
    parts
        .skip_while(says_nothing)
        .take_while(|part| !part.starts_with(['@', '~', '#', '$']))
        .take(2)
        .collect()
}

/// ty takes only a file on disk for a module, so it resolves no import of a new file, and no
/// relative import in one.
pub(crate) fn needs_the_disk(missing: &Diagnostic, new_file: &Path) -> bool {
    let Some(module) = missing.message.as_str().split('`').nth(1) else { return false };
    let name = module.rsplit('.').next().unwrap_or(module);
    let path =
        if new_file.ends_with("__init__.py") { new_file.parent().unwrap_or(new_file) } else { new_file };
    path.file_stem().is_some_and(|stem| stem == name)
        || (*missing.spot.file == *new_file && module.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_known_by_the_end_of_its_spelling() {
        for (message, file, expected) in [
            ("Cannot resolve imported module `shop.cart`", "/r/shop/cart.py", true),
            ("Cannot resolve imported module `.cart`", "/r/shop/cart/__init__.py", true),
            ("Cannot resolve imported module `other.cart`", "/r/shop/cart.py", false),
            ("Module `shop` has no member `cart`", "/r/shop/cart.py", true),
            ("File '/r/src/cart.ts' is not a module.", "/r/src/cart.ts", true),
            ("Module '\"@/cart\"' has no exported member 'add'.", "/r/src/cart/index.tsx", true),
            ("Module '\"./shop\"' has no exported member 'cart'.", "/r/shop/cart.ts", false),
            ("Cannot find module '../cart.service.js'.", "/r/cart.service.ts", true),
            ("Cannot find module '../user.service'.", "/r/cart.service.ts", false),
        ] {
            assert_eq!(quotes(message, Path::new(file)), expected, "{message}");
        }
    }
}

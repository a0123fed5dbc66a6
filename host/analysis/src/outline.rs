//! A file's declarations with their signatures, and the declarations around places.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use messages::find::{Head, NameEnclosing, ReadSignatures, is_data};
use messages::inspect::{Declaration, ListDeclarations};
use protocol::Result;

use crate::spot::by_file;
use crate::{Context, Spot, Symbol};

/// As many as a page has lines. Each file among them may cost a parse.
const MAX_LABELLED: usize = 250;

#[derive(Debug, Clone, Hash)]
pub struct Outlined {
    pub symbol: Symbol,
    pub signature: Option<String>,
}

/// Local variables and the keys of objects are left out.
pub async fn document_symbols(cx: &Context, file: &Path) -> Result<Vec<Outlined>> {
    let (file, language) = cx.locate_source(file).await?;
    let listing = ListDeclarations { file: file.clone() };
    let mut served = None;
    if !cx.falls_back(&language) {
        let outline = cx.server(&language, &file).outline(&file).await;
        if !cx.gave_up_on(&outline) {
            served = Some(outline?);
        }
    }
    let symbols = match served {
        None => without_inner_data(cx.inspect(&listing).await?.into_iter().map(Into::into).collect()),
        Some(served) if cx.traits(&language).roles_are_coarse => without_inner_data(served),
        // The inspector cannot read a provider's library, and has no grammar for the user's own languages.
        Some(served) => match cx.inspect(&listing).await {
            Ok(declared) if !declared.is_empty() || served.iter().any(is_titled_callback) => {
                merged(declared, served)
            }
            _ => without_inner_data(served),
        },
    };
    let head = |Symbol { spot, extent, kind, .. }: &Symbol| Head {
        name: spot.position,
        extent: extent.clone(),
        is_data: is_data(kind),
    };
    let request = ReadSignatures { file, heads: symbols.iter().map(head).collect() };
    let mut signatures = cx.inspect(&request).await?.into_iter();
    let outlined = |symbol: Symbol| {
        let signature = signatures.next().flatten().filter(|_| !is_titled_callback(&symbol));
        Outlined { symbol, signature }
    };
    Ok(symbols.into_iter().map(outlined).collect())
}

/// TypeScript's name for the function in `test("adds", …)` or `app.get("/cart", …)`.
fn is_titled_callback(symbol: &Symbol) -> bool {
    symbol.name.ends_with(") callback") && symbol.name.contains(['"', '\'', '`'])
}

/// The inspector knows which names are local, and the server what has no name of its own.
fn merged(declared: Vec<Declaration>, served: Vec<Symbol>) -> Vec<Symbol> {
    let mut symbols = without_inner_data(declared.into_iter().map(Into::into).collect());
    let mut served_at = HashMap::new();
    let named = HashSet::<_>::from_iter(symbols.iter().map(|symbol| symbol.extent.start));
    let mut unnamed = Vec::new();
    // A key of a top-level object is a method in all but form where its value holds a function.
    let functions = served.iter().filter(|symbol| symbol.kind == "function");
    let with_code =
        HashSet::<_>::from_iter(functions.filter_map(|it| Some(it.containers.get(..2)?.to_vec())));
    let variables = symbols.iter().filter(|symbol| symbol.kind == "variable" && symbol.containers.is_empty());
    let objects = HashSet::<_>::from_iter(variables.map(|symbol| symbol.name.clone()));
    for symbol in served {
        let is_default_export = symbol.name == "default" && !named.contains(&symbol.extent.start);
        let is_handler = symbol.kind == "property"
            && matches!(&symbol.containers[..], [object] if objects.contains(object)
                && with_code.contains(&[object.clone(), symbol.name.clone()][..]));
        if is_handler || is_titled_callback(&symbol) || (is_default_export && symbol.containers.is_empty()) {
            unnamed.push(symbol);
        } else {
            served_at.insert(symbol.spot.position, symbol.kind);
        }
    }
    for symbol in symbols.iter_mut().filter(|symbol| symbol.kind != "function") {
        symbol.kind = served_at.remove(&symbol.spot.position).unwrap_or(std::mem::take(&mut symbol.kind));
    }
    symbols.extend(unnamed);
    symbols.sort_by_key(|symbol| symbol.spot.position);
    symbols.dedup_by_key(|symbol| symbol.spot.position);
    symbols
}

/// Keeps the variables of the file and the members of its types. `symbols` are in the text's order.
fn without_inner_data(mut symbols: Vec<Symbol>) -> Vec<Symbol> {
    // A Rust variant has fields, as a struct does.
    let holds_locals = |kind: &str| {
        (is_data(kind) && kind != "enummember") || ["function", "method", "constructor"].contains(&kind)
    };
    let mut is_local = HashMap::new();
    symbols.retain(|Symbol { name, kind, containers, .. }| {
        let is_inner = is_local.get(containers) == Some(&true);
        is_local.insert([&containers[..], std::slice::from_ref(name)].concat(), holds_locals(kind));
        // A property with no owner belongs to a type that is written in place. In C++, its name may give the owner.
        let has_no_owner = kind == "property" && containers.is_empty() && !name.contains("::");
        !(is_data(kind) && (is_inner || has_no_owner))
    });
    symbols
}

impl Context {
    /// The function around each of the first spots. It is only a label, so a failure gives none.
    pub async fn enclosing_names(&self, spots: &[Spot]) -> Vec<Option<String>> {
        if spots.is_empty() {
            return Vec::new();
        }
        let request = NameEnclosing { files: by_file(&spots[..spots.len().min(MAX_LABELLED)]) };
        self.inspect(&request).await.unwrap_or_default().into_iter().flatten().collect()
    }
}

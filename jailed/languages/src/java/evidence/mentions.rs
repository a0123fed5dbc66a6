//! How a Java name stands in strings, in other files and in the names of files.

use std::path::Path;
use std::sync::LazyLock;

use messages::ledger::{FindMentions, Mention, Sort};
use regex::Regex;

use super::declaration::{Declaration, bases};
use super::frameworks::{capitalized, generates, is_among};
use crate::evidence::Parsed;
use crate::language::lookahead;
use crate::prose::{Around, is_comment_line, is_word};
use crate::source::Source;
use crate::syntax::Trail;
use crate::words::Word;

/// The strings of these annotations are for people, or are labels. Any other's may be an expression or a query.
const DESCRIBING: &str = "SuppressWarnings SuppressFBWarnings Deprecated DisplayName Disabled Ignore Tag Operation \
    Schema ApiResponse Generated CsvSource ValueSource ParameterizedTest RequestMapping GetMapping PostMapping \
    PutMapping PatchMapping DeleteMapping Path";
/// Code that can use Java's classes, and rules that pick them.
const SCRIPTS: &str = "kt kts groovy gvy scala sc clj cljc aj jsh bsh drl pro";
/// Pages in which any word may be code.
const PAGES: &str = "jsp jspf jspx tag tagx gsp ftl ftlh ftlx vm vtl jte peb";
const MARKUP: &str = "xml fxml tld jrxml wsdd bpmn zul";
const NATIVE_CODE: &str = "c cc cpp cxx h hpp m mm rs";
/// A class's resources of these kinds lie beside it, under its name.
const RESOURCES: &str = "properties xml fxml html sql";

static QUERY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^[\s\x22]*(?:(?i:select\s.*\sfrom|delete\s+from|update\s.*\sset)|from|FROM|SELECT|WHERE|JOIN|ORDER BY)\s";
    Regex::new(pattern).expect("the pattern is valid")
});
static DERIVED_QUERY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)\b(?:find|read|get|query|search|stream|count|exists|delete|remove)\w*?By(\w+)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// For a match in a comment or a string.
pub fn in_source(file: &Parsed, trail: &Trail, offset: usize) -> Mention {
    let Some(up) = trail.find(|up| trail.kind(up) == "string_literal") else { return Mention::Prose };
    let whole = trail.node(up).byte_range();
    let quotes = if file.text[whole.clone()].starts_with("\"\"\"") { 3 } else { 1 };
    let name = super::super::LANGUAGE.spelling.widen(file.text, offset..offset);
    let (start, end) =
        ((whole.start + quotes).min(name.start), (whole.end.saturating_sub(quotes)).max(name.end));
    let Some(content) = file.text.get(start..end) else { return Mention::Exact };
    let annotation =
        trail.find(|up| trail.kind(up) == "annotation").map(|up| file.text_of(trail.child(up, "name")));
    let is_code =
        annotation.is_some_and(|name| !is_among(DESCRIBING, name)) || QUERY.is_match(lookahead(content));
    match in_string(Around::new(content, name.start - start..name.end - start)) {
        Mention::Prose | Mention::Slot | Mention::Head | Mention::Key if is_code => Mention::Exact,
        mention => mention,
    }
}

fn in_string(around: Around) -> Mention {
    let is_class = around.name.starts_with(char::is_uppercase);
    let is_one_word = |side: &str| side.chars().all(|c| is_word(c) || "./#;[".contains(c));
    match around.qualifier() {
        _ if is_in_binary_name(around) => Mention::Exact,
        // A class's full name means that class, even in a sentence.
        Some(qualifier) if is_class && qualifier.contains('.') => {
            Mention::Path { qualifier: qualifier.into() }
        }
        // As in `prefix + ".Cart"`, `"shop/Cart"` and `"#add"`.
        None if is_one_word(around.before)
            && (around.before.ends_with(['.', '#']) || (is_class && around.before.ends_with('/')))
            && matches!(around.after, "" | ";" | ".class") =>
        {
            Mention::Exact
        }
        _ => around.in_string(),
    }
}

/// As both names are in `Cart$Line`, and `add` is in `Cart#add`.
fn is_in_binary_name(around: Around) -> bool {
    around.before.strip_suffix(['$', '#']).is_some_and(|outer| outer.ends_with(is_word))
        || around.after.strip_prefix('$').is_some_and(|inner| inner.starts_with(is_word))
}

pub fn in_other_file(path: &Path, around: Around) -> Option<Mention> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let ends_as = |list: &str| name.rsplit_once('.').is_some_and(|(_, ending)| is_among(list, ending));
    let (line, as_code) = (around.line(), Mention::Template { is_member: false });
    let is_class = around.name.starts_with(char::is_uppercase);
    let is_in_expression = || ["${", "#{", "*{"].iter().any(|open| around.is_between((open, "}")));
    let is_gradles = name.ends_with(".gradle") || name.ends_with(".gradle.kts");
    Some(match () {
        () if ends_as("html htm xhtml") => is_in_expression().then_some(as_code)?,
        () if is_in_binary_name(around) => Mention::Exact,
        // Its lower-case words are the build tool's.
        () if name == "pom.xml" || is_gradles => match line.qualifier() {
            Some(qualifier) if is_class => Mention::Path { qualifier: qualifier.into() },
            Some(qualifier) if qualifier.contains(char::is_uppercase) && is_gradles => Mention::Script,
            None if is_class && is_gradles && !is_comment_line(line.before) => Mention::Script,
            None if is_class && line.after.starts_with(".java") => Mention::Exact,
            _ => Mention::Prose,
        },
        () if ends_as(SCRIPTS) && is_comment_line(line.before) => Mention::Prose,
        () if ends_as(SCRIPTS) => Mention::Script,
        () if ends_as(PAGES) => as_code,
        () if ends_as(NATIVE_CODE) => line.quoted().map(in_string).filter(|it| *it == Mention::Exact)?,
        () if ends_as(MARKUP) && around.is_between(("<!--", "-->")) => Mention::Prose,
        () if ends_as(MARKUP) && is_in_expression() => as_code,
        () if ends_as(MARKUP) => match line.quoted() {
            // An attribute may hold an expression, as MyBatis's `test` does.
            Some(value) => Some(in_string(value))
                .filter(|it| *it != Mention::Prose || !value.after.contains(['=', '(']))
                .unwrap_or(as_code),
            None if line.before.ends_with('<') && is_class => Mention::Exact,
            None if line.before.ends_with('<') => Mention::Key,
            None => return None,
        },
        () => return None,
    })
}

/// As `META-INF/services/shop.Plugin` and `CartMapper.xml` are.
pub fn is_named_after(path: &Path, class: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if path.iter().any(|dir| dir == "META-INF") && name.split(['.', '$']).any(|part| part == class) {
        return true;
    }
    let is_resource = name.rsplit_once('.').is_some_and(|(_, ending)| is_among(RESOURCES, ending));
    is_resource && path.iter().any(|dir| dir == "src") && name.split(['.', '_', '-']).next() == Some(class)
}

/// Code spells the accessors and classes that are generated. A getter's property and a class's bean are named
/// in strings.
pub fn respellings(source: &Source, request: &FindMentions) -> Vec<usize> {
    let Ok(text) = source.text() else { return Vec::new() };
    let words = request.spellings.iter().map(|spelling| Word::new(spelling, source.language.spelling));
    let mut found = Vec::new();
    for word in words.filter(|word| source.may_hold(word)) {
        found.extend(word.matches(text).map(|range| range.start));
    }
    let is_property = request.sort == Sort::Field && request.holder.as_ref().is_some_and(|it| it.is_data);
    let queries = if is_property && text.contains("Repository") {
        derived_queries(text, &request.name)
    } else {
        Vec::new()
    };
    let Some((file, _)) = Some(source).filter(|_| found.len() + queries.len() > 0).and_then(Parsed::of)
    else {
        return found;
    };
    found.retain(|&offset| {
        let trail = file.trail(offset);
        let declared = Declaration::at(text, &trail);
        match request.sort {
            _ if !trail.kind(0).ends_with("identifier") => in_source(&file, &trail, offset) != Mention::Prose,
            Sort::Class => declared.is_none() && text[offset..].starts_with(char::is_uppercase),
            // Lombok's accessor may implement the method.
            Sort::Method => declared.is_some_and(|field| {
                generates(&field, &request.name)
                    && field.owner().is_some_and(|it| !bases(text, it).is_empty())
            }),
            // A method that is written out is not Lombok's, but Lombok's may implement it.
            _ => declared.map_or(matches!(trail.kind(1), "method_invocation" | "method_reference"), |it| {
                it.is_abstract()
            }),
        }
    });
    let is_undefined =
        |trail: Trail| trail.kind(1) == "method_declaration" && trail.child(1, "body").is_none();
    found.extend(queries.into_iter().filter(|&offset| is_undefined(file.trail(offset))));
    found
}

/// As `findByLastNameAndCity` names `lastName`.
fn derived_queries(text: &str, field: &str) -> Vec<usize> {
    let part = capitalized(field);
    let names_it = |criteria: &str| {
        criteria
            .match_indices(&part)
            .any(|(at, _)| !criteria[at + part.len()..].starts_with(char::is_lowercase))
    };
    let queries = DERIVED_QUERY.captures_iter(text).filter(|query| names_it(&query[1]));
    queries.filter_map(|query| Some(query.get(0)?.start())).collect()
}

//! Files outside a symbol's language: what kind each is, and so what a name in it may be.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use languages::evidence::Evidence;
use languages::has_extension;
use languages::notebook;
use languages::prose::{Around, is_word};
use languages::source::SCANS_WITHOUT_FILTER;
use languages::words::{Filter, Word};
use messages::inspect::Skipped;
use messages::ledger::Mention;
use protocol::text::decode;

use crate::texts::Texts;

/// Nothing in these is run or looked up.
const DOCUMENTS: &str = "md markdown rst txt adoc asciidoc org tex po pot map snap lock svg css scss sass less \
    log patch diff sum";
/// No program looks a name up in these, so they are not even opened.
const MEDIA: [&str; 18] = [
    "avif", "eot", "gif", "ico", "jpeg", "jpg", "mo", "mp3", "mp4", "ogg", "otf", "png", "ttf", "wav",
    "webm", "webp", "woff", "woff2",
];
const DOCUMENT_NAMES: &str = "readme license licence copying notice authors contributors changelog changes \
    history news codeowners pkg-info metadata package-lock pnpm-lock npm-shrinkwrap";
const TEMPLATES: &str = "html htm xhtml jinja jinja2 j2 njk hbs handlebars mustache ejs eta erb liquid twig tmpl \
    tpl mako mak pt gohtml";
/// These describe data, so a name in one may be a column's or a key's.
const SCHEMAS: &str = "sql graphql gql prisma proto thrift";
/// Templates whose code has no tags around it.
const INDENTED_TEMPLATES: &str = "pug jade haml slim";
/// Tools read these, so a key or a bare word in one is the tool's and not the program's.
const MANIFEST_NAMES: &str = "package tsconfig jsconfig pyproject setup tox cargo go makefile dockerfile \
    manifest requirements";

/// Once a text file has been searched a few times, a filter spares most looks at it.
pub struct TextFile {
    pub path: PathBuf,
    scans: AtomicU32,
    /// `None` for a binary file.
    filter: OnceLock<Option<Filter>>,
}

impl TextFile {
    pub fn new(path: PathBuf) -> Self {
        let filter = if has_extension(&path, &MEDIA) { None.into() } else { OnceLock::new() };
        Self { path, scans: AtomicU32::new(0), filter }
    }

    pub fn is_binary(&self) -> bool {
        matches!(self.filter.get(), Some(None))
    }

    /// Its text, unless it cannot hold any of the words.
    pub fn text_for(&self, words: &[Word], texts: &Texts, max_bytes: u64) -> Result<Option<String>, Skipped> {
        let may_hold = |filter: &Filter| words.iter().any(|word| filter.may_hold(word));
        if self.filter.get().is_some_and(|filter| !filter.as_ref().is_some_and(may_hold)) {
            return Ok(None);
        }
        let bytes = match texts.read(&self.path, max_bytes, languages::is_source_code(&self.path)) {
            Ok(bytes) => bytes,
            Err(_) if Kind::by_name(&self.path).may_go_unread() => return Ok(None),
            Err(reason) => return Err(Skipped { file: self.path.clone(), reason }),
        };
        let text = bytes.as_ref().map(|bytes| notebook::text_to_search(&self.path, decode(bytes).text));
        // A filter costs less than a second open, so a file that is not kept gets one at once.
        if bytes.as_ref().is_none_or(|bytes| texts.has_no_room_for(&self.path, bytes.len()))
            || self.scans.fetch_add(1, Ordering::Relaxed) >= SCANS_WITHOUT_FILTER
        {
            self.filter.get_or_init(|| text.as_deref().map(Filter::new));
        }
        Ok(text.filter(|text| words.iter().any(|word| word.may_be_in(text))).map(Cow::into_owned))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Document,
    Template,
    IndentedTemplate,
    /// Code that no server reads, and that can use the symbol. Its line comments start so.
    Script(&'static str),
    ForeignSource,
    Schema,
    /// Its first line names its columns.
    Table,
    Manifest,
    Settings,
}

impl Kind {
    pub fn of(path: &Path, text: &str, evidence: Option<&Evidence>) -> Self {
        if notebook::is_checkpoint(path) {
            return Self::Document;
        }
        // Its kernel may be Deno, say, and run the symbol's language.
        if notebook::is_foreign(path, text) {
            return Self::Script(evidence.map_or("//", |own| own.line_comment));
        }
        let shebang = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
        let runs = |own: &&Evidence| {
            own.interpreters.iter().any(|name| shebang.contains(name))
                || has_extension(path, own.included)
                || (languages::is_source_code(path) && own.bindings.iter().any(|sign| text.contains(sign)))
        };
        evidence.filter(runs).map_or_else(|| Self::by_name(path), |own| Self::Script(own.line_comment))
    }

    pub fn by_name(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let ends_as = |list: &str| has_extension(path, &Vec::from_iter(list.split_whitespace()));
        let starts_as = |list: &str| list.split_whitespace().any(|own| name.split('.').next() == Some(own));
        let is_in = |dir: &str| path.parent().is_some_and(|parent| parent.iter().any(|part| part == dir));
        match languages::serving(path) {
            _ if notebook::is_checkpoint(path) => Self::Document,
            // A shell script runs programs by name, as a setting does.
            Some(language) if language.name == "bash" => Self::Manifest,
            Some(_) => Self::ForeignSource,
            None if ends_as(INDENTED_TEMPLATES) => Self::IndentedTemplate,
            None if ends_as(TEMPLATES) || (is_in("templates") && ends_as("txt md xml svg")) => Self::Template,
            None if ends_as(SCHEMAS) => Self::Schema,
            None if ends_as("csv tsv") => Self::Table,
            None if name == "entry_points.txt" => Self::Manifest,
            None if ends_as(DOCUMENTS) || starts_as(DOCUMENT_NAMES) => Self::Document,
            None if name.starts_with('.') || starts_as(MANIFEST_NAMES) || is_in(".github") => Self::Manifest,
            None => Self::Settings,
        }
    }

    /// Nothing in it runs, so it is no gap if it is too large to read.
    pub fn may_go_unread(self) -> bool {
        matches!(self, Self::Document | Self::Table)
    }

    /// `is_in_script` is for the inside of a `<script>` element.
    pub fn mention(self, around: Around, is_in_script: bool) -> Mention {
        let line = around.line();
        let as_code = Mention::Template { is_member: around.before.ends_with('.') };
        match self {
            Self::Document if around.is_example() => Mention::Example,
            Self::Document => Mention::Prose,
            Self::Table if line.before.len() == around.before.len() => Mention::Key,
            Self::Table => Mention::Prose,
            Self::Schema if ["--", "#", "//"].iter().any(|sign| line.before.contains(sign)) => Mention::Prose,
            Self::Schema => Mention::Key,
            Self::Script(comment) if line.before.trim_start().starts_with(comment) => Mention::Prose,
            Self::Script(_) => Mention::Script,
            Self::ForeignSource => match line.quoted().map(Around::in_string) {
                Some(path @ Mention::Path { .. }) => path,
                _ => Mention::Foreign,
            },
            _ if around.is_in_template_tag() && !line.before.contains("${{") => around.in_template(),
            Self::IndentedTemplate => as_code,
            Self::Template if is_in_script => line.quoted().map_or(as_code, Around::in_string),
            Self::Template if is_in_binding(line) => as_code,
            Self::Template => Mention::Prose,
            Self::Manifest => match setting(line) {
                path @ Mention::Path { .. } => path,
                _ => Mention::Prose,
            },
            Self::Settings => setting(line),
        }
    }
}

/// In an attribute whose value is code, as `onclick`, `(click)`, `[value]`, `*ngIf`, `@click` and `x-data` are.
fn is_in_binding(line: Around) -> bool {
    let value = ["=\"", "='"].into_iter().find_map(|opening| {
        let (start, value) = line.before.rsplit_once(opening)?;
        (!value.contains(&opening[1..])).then_some(start)
    });
    let attribute = value.and_then(|start| start.rsplit([' ', '\t', '<']).next()).unwrap_or_default();
    let prefixes =
        ["on", "(", "[", "*", "@", ":", "v-", "x-", "ng-", "tal:", "py:", "data-action", "data-bind"];
    prefixes.iter().any(|prefix| attribute.starts_with(prefix))
}

fn setting(line: Around) -> Mention {
    let is_comment = ["#", "//", ";", "<!--"].iter().any(|sign| line.before.trim_start().starts_with(sign))
        || line.before.contains(" # ");
    let before = line.before.trim_end_matches(['"', '\'']).trim_end();
    let after = line.after.trim_start_matches(['"', '\'']).trim_start();
    let stands_alone = (before.is_empty() || before.ends_with([':', '=', ',', '[', '{', '-', '>']))
        && (after.is_empty() || after.starts_with([',', ']', '}', '#', '<']));
    let starts_entry = before.is_empty() || before.ends_with([',', '{', '-']);
    match line.qualifier() {
        _ if is_comment || line.is_part_of_label() => Mention::Prose,
        Some(qualifier) => Mention::Path { qualifier: qualifier.into() },
        None if starts_entry && after.starts_with([':', '=']) && !line.after[1..].starts_with(is_word) => {
            Mention::Key
        }
        None if stands_alone => Mention::Exact,
        None => Mention::Prose,
    }
}

#[cfg(test)]
mod tests {
    use languages::testing::{around, path};

    use super::*;

    #[test]
    fn a_file_s_kind_decides_what_a_name_in_it_may_be() {
        let [member, bare] = [true, false].map(|is_member| Mention::Template { is_member });
        for (file, text, expected) in [
            ("README.md", "Call `shop.x()`.", Mention::Prose),
            ("CHANGES", "shop.x is new", Mention::Prose),
            ("docs/use.rst", "  >>> x()", Mention::Example),
            ("list.html", "<li class=\"{{ row.x }}\">", member.clone()),
            ("templates/mail.TXT", "{% for a in\r\n x %}", bare.clone()),
            ("list.html", "<a href=\"/\" onclick='x(1)'>", bare),
            ("list.html", "<a (click)=\"cart.x()\">", member),
            ("list.html", "<p class=\"x\">x {{ a }}</p>", Mention::Prose),
            ("pyproject.toml", "shop = \"shop.cli:x\"", path("shop.cli")),
            ("Dockerfile", "CMD gunicorn shop.wsgi:x", path("shop.wsgi")),
            ("run.sh", "python -c 'from shop import x'", path("shop")),
            ("package.json", "  \"x\": \"1\",", Mention::Prose),
            ("app.yml", "  - x: 1", Mention::Key),
            ("app.yml", "handler: x", Mention::Exact),
            ("app.yml", "title: the x of it", Mention::Prose),
            ("app.yml", "# see shop.x", Mention::Prose),
            ("hooks.json", "[\"a\", \"x\"]", Mention::Exact),
            ("rows.csv", "a,x\n1,2", Mention::Key),
            ("rows.csv", "a,b\n1,x", Mention::Prose),
            ("report.sql", "select sum(a) as x from t", Mention::Key),
            ("report.sql", "select 1 -- not x", Mention::Prose),
            ("main.go", "x()", Mention::Foreign),
            ("nightly", "#!/usr/bin/env python3\nx()", Mention::Script),
            ("nightly", "#!/usr/bin/env python3\n# x", Mention::Prose),
        ] {
            let kind = Kind::of(Path::new(file), text, languages::named("python").unwrap().evidence);
            assert_eq!(kind.mention(around(text), false), expected, "{file}: {text}");
        }
    }
}

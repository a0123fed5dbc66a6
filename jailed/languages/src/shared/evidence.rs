//! What a language can tell the ledger about a name, given a parsed file.

use std::path::{Path, PathBuf};

use messages::inspect::{Declaration, Role};
use messages::ledger::{
    Dump, Dumps, FindHandovers, FindMentions, Handovers, Holder, IsSealed, Mention, ObjectToName, Objection,
    Probe, Profile, Site, Sort,
};
use protocol::Position;
use tree_sitter::{Node, Tree};

use crate::computed;
use crate::outline::Outline;
use crate::prose::Around;
use crate::source::Source;
use crate::syntax::Trail;
use crate::words::Word;

/// What a language knows beyond its outline. Without it, the ledger goes by roles alone.
pub struct Evidence {
    pub parse: fn(&Path, &str) -> Option<Tree>,
    /// Completes the sites of the matches that start at some offsets.
    pub examine: fn(&Parsed, &mut [(usize, Site)]),
    /// `None` unless the name at an offset is declared there.
    pub describe: fn(&Parsed, usize) -> Option<Profile>,
    /// Why the matches would come to mean something else under a new name.
    pub object: fn(&ObjectToName, &[Match]) -> Option<Objection>,
    /// For a name among a class's bases: where the class's name starts, and how many bases it has.
    pub heir: fn(&Trail) -> Option<(usize, usize)>,
    /// The path by which a file is imported. Files that a build chooses between have the same.
    pub module: fn(&Path) -> PathBuf,
    /// Where some sources use a module as a value, in a language whose server then loses track of it.
    pub module_values: FindModuleValues,
    /// The answer to [`IsSealed`], given all the language's files.
    pub is_sealed: fn(&IsSealed, &[&Source]) -> bool,
    /// Where some sources may turn the name of a holder's member into data.
    pub dumps: fn(&str, &Holder, &[&Source]) -> Dumps,
    /// Where some sources keep a function or a class under its own name.
    pub name_keepers: fn(&FindMentions, &[&Source]) -> DumpsByFile,
    pub handovers: fn(&FindHandovers, &[&Source]) -> Vec<Handovers>,
    pub probes: WriteProbes,
    pub reflection: computed::Reflection,
    /// Programs that a script's first line may name.
    pub interpreters: &'static [&'static str],
    pub line_comment: &'static str,
    /// Its comments hold examples that are compiled and run.
    pub has_code_in_comments: bool,
    /// The extensions of files that its code includes or is linked with, and that no server reads.
    pub included: &'static [&'static str],
    /// With one of these, another language's source can call its code by name.
    pub bindings: &'static [&'static str],
    /// Joins a field's name to others in a framework's lookups, as in `cart__total`.
    pub lookup_separator: Option<&'static str>,
    /// Outside `Cart`, its `__total` is spelled `_Cart__total`.
    pub mangles_private_names: bool,
    /// Where the language's frameworks read names in ways of their own.
    pub conventions: Option<&'static Conventions>,
    /// A file can use its neighbours without importing them.
    pub sees_neighbours: bool,
}

impl Evidence {
    /// Knows nothing beyond the outline. A language starts from this, and overrides what it can tell.
    pub(crate) const BARE: Self = Self {
        parse: |_, _| None,
        examine: |_, _| {},
        describe: |_, _| None,
        object: |_, _| None,
        heir: |_| None,
        module: Path::to_path_buf,
        module_values: |_, _| Vec::new(),
        is_sealed: |_, _| false,
        dumps: |_, _, _| Dumps::default(),
        name_keepers: |_, _| Vec::new(),
        handovers: |_, _| Vec::new(),
        probes: |_, _| Vec::new(),
        reflection: computed::Reflection { signs: &[], looks_up: |_| None },
        interpreters: &[],
        line_comment: "//",
        has_code_in_comments: false,
        included: &[],
        bindings: &[],
        lookup_separator: None,
        mangles_private_names: false,
        conventions: None,
        sees_neighbours: false,
    };
}

pub struct Conventions {
    /// Where a source derives a spelling from the name. It takes the place of the common search for those.
    pub respellings: fn(&Source, &FindMentions) -> Vec<usize>,
    /// What a name is in a file of another kind, or `None` if it is what it would be for any language.
    pub mention: fn(&Path, Around) -> Option<Mention>,
    /// Whether a file is found by the name of a class.
    pub is_named_after: fn(&Path, &str) -> bool,
}

type FindModuleValues = fn(&Path, &[&Source]) -> Vec<(PathBuf, Position)>;
type WriteProbes = fn(&[(PathBuf, Vec<Position>)], &[&Source]) -> Vec<Probe>;
pub type DumpsByFile = Vec<(PathBuf, Vec<(Position, Dump)>)>;
pub type Match<'a> = (&'a Parsed<'a>, Trail<'a>);

/// Each dump costs a scan of its file. A file with more is taken to dump every field that it is searched for.
pub const MAX_DUMPS_IN_FILE: usize = 300;

pub struct Parsed<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub outline: &'a Outline,
    pub tree: Tree,
}

impl<'a> Parsed<'a> {
    pub fn of(source: &'a Source) -> Option<(Self, &'static Evidence)> {
        let (text, outline) = source.parsed().ok()?;
        Some((Self { path: &source.path, text, outline, tree: source.tree()? }, source.language.evidence?))
    }

    pub fn trail(&self, offset: usize) -> Trail<'_> {
        Trail::to(&self.tree, offset)
    }

    pub fn text_of<'t>(&self, node: impl Into<Option<Node<'t>>>) -> &'a str {
        node.into().map_or("", |node| &self.text[node.byte_range()])
    }

    pub fn position(&self, offset: usize) -> Position {
        self.outline.position(self.text, offset)
    }

    pub fn start_of(&self, node: Node) -> Position {
        self.position(node.start_byte())
    }

    pub fn declaration_at(&self, offset: usize) -> Option<Declaration> {
        self.outline.declaration_at(self.path, self.text, self.position(offset))
    }
}

/// In each source that names a type, the first place where code has one of some signs.
pub(crate) fn signs_beside(name: &Word, signs: &[&str], sources: &[&Source]) -> Dumps {
    let first_in = |source: &&Source| {
        let text = source.text().ok().filter(|_| source.holds(name))?;
        let places = signs.iter().flat_map(|sign| text.match_indices(sign));
        let mut offsets =
            Vec::from_iter(places.map(|(at, sign)| at + usize::from(sign.starts_with(['.', '@']))));
        offsets.sort_unstable();
        let (_, outline) = Some(source).filter(|_| !offsets.is_empty())?.parsed().ok()?;
        let mut positions = offsets.into_iter().map(|offset| outline.position(text, offset));
        let first =
            positions.find(|&at| matches!(outline.syntax(text, at).role, Role::Name | Role::Member))?;
        Some((source.path.clone(), vec![(first, Dump::Related)]))
    };
    Dumps { files: sources.iter().filter_map(first_in).collect(), heirs: Vec::new() }
}

/// What an outline alone tells of a declaration.
pub fn profile_of(declaration: &Declaration) -> Profile {
    let sort = match (declaration.member, declaration.kind.as_str()) {
        (true, "method" | "constructor") => Sort::Method,
        (true, _) => Sort::Field,
        (false, "function") => Sort::Function,
        (false, "variable" | "constant") => Sort::Variable,
        (false, _) => Sort::Class,
    };
    Profile { sort, ..Profile::default() }
}

/// Whether a list of words, with spaces between them, has one.
pub(crate) fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// Whether the file lies in a directory, or has a name, that marks tests.
pub fn is_named_as_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.starts_with("test") || stem.ends_with("_test") || stem == "conftest"
}

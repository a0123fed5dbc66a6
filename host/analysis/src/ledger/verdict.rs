//! What the ledger can say of a match, and of its symbol.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Use,
    Not(Proof),
    /// A comment, a document or a word in a sentence.
    Prose,
    Open(Doubt),
}

/// Why a match is not the symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    /// It is a keyword, a label or part of a module's path.
    NotAName,
    /// A name of its kind, in its place, cannot reach the symbol.
    OutOfScope,
    /// It leads to a declaration that is not related by override, shape, rebinding or a twin module.
    OtherDeclaration,
}

/// Why a match may be the symbol, though nothing shows that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    Unresolved,
    Override,
    SharedUse,
    SameShape,
    Rebound,
    TwinModule,
    Specialization,
    SharedCall,
    Inferred,
    Copied,
    Built,
    ModuleEscapes,
    Mocked,
    Keyword,
    InString,
    InTemplate,
    InSetting,
    InScript,
    InExample,
    Respelled,
    Computed,
    AsData,
    HandedOn,
    OutOfTime,
}

impl Doubt {
    /// Whether such a match is a name in code, which a language server can be asked about.
    pub(crate) fn is_in_code(self) -> bool {
        use Doubt::*;
        !matches!(
            self,
            InString
                | InTemplate
                | InSetting
                | InScript
                | InExample
                | Respelled
                | Computed
                | AsData
                | HandedOn
        )
    }

    /// Completes "1 match of `a` …" and "3 matches of `a` …" alike.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Unresolved => "could not be resolved",
            Self::Override => "may mean a member that overrides it or that it overrides",
            Self::SharedUse => "may mean a member that one of its uses can reach instead",
            Self::SameShape => "may mean a member of a type or object that can stand in for its own",
            Self::Rebound => "may bind the same variable to something else",
            Self::TwinModule => {
                "may mean its namesake in a twin of its module, which a build can choose instead"
            }
            Self::Specialization => "may mean its namesake in a specialization of the same template",
            Self::SharedCall => {
                "may be a parameter of another function that one of its calls can reach instead"
            }
            Self::Inferred => {
                "may reach it through a test's fixture, or a submodule that another file imports"
            }
            Self::Copied => "may mean a property that holds it",
            Self::Built => "may reach it through type declarations or build output",
            Self::ModuleEscapes => "may reach it by handing on its whole module",
            Self::Mocked => "may stand in for it in a mock",
            Self::Keyword => "may be passed on to it as a keyword",
            Self::InString => "may name it in a string",
            Self::InTemplate => "may name it in a template's code",
            Self::InSetting => "may name it in settings or data",
            Self::InScript => "may name it in a script that no language server reads",
            Self::InExample => "may name it in an example that the project runs",
            Self::Respelled => "may name it by a spelling that is derived from it",
            Self::Computed => "may build its name at run time",
            Self::AsData => "may pass it between a name in code and a key of data",
            Self::HandedOn => {
                "may hand its object to a dependency or a page's element, which reads that name"
            }
            Self::OutOfTime => "could not be judged within limits.answer_seconds, so call again",
        }
    }
}

/// How something other than a match may reach the symbol.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    /// Other modules can take it.
    Exported,
    /// So can other packages.
    Published,
    /// A runner or a framework may call it, whatever its name.
    EntryPoint,
    /// Its class has a base, whose callers may reach it.
    Inherited,
    /// It is the same member as this one, which a dependency declares.
    Dependency(crate::Spot),
    /// It overrides a method of a compiled library.
    Library,
    /// Nothing here uses it, and it is within reach of code that is not here.
    OnlyOthers,
    /// Something finds it by its name, for this reason.
    Convention(String),
    /// The language calls it where it is not named.
    Implicit,
    /// Its declaration runs code.
    Effects,
    /// Its file looks names up at run time, or is a test's data.
    Reflected,
    Generated,
}

//! The facts of syntax from which the ledger judges a symbol's matches.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::inspect::{Role, Scope};
use crate::usage::{Purpose, Reach};
use protocol::Position;

/// What surrounds each of some matches. The answer has the same shape as `files`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Examine {
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub role: Role,
    pub form: Form,
    /// Matches in one file that share this are sure to mean the same symbol.
    pub meaning: Option<u64>,
    /// Known where a language's scopes can be read from its syntax.
    pub variable: Option<Variable>,
    pub receiver: Option<Receiver>,
    /// Known where types, variables and methods have names of their own.
    pub usage: Option<Usage>,
}

/// What a name can stand for in its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Usage {
    Type,
    /// A variable of the function around it.
    Local,
    Variable,
    /// A type or a variable, as `a` in `a.b`.
    Qualifier,
    /// A method that is called with so many arguments, or declared with so many parameters.
    Method(usize),
    /// A method that is handed on, as in `Cart::add`.
    AnyMethod,
    /// As [`Self::Method`], for a constructor. It names its class too.
    Constructor(usize),
}

/// What a member is plainly taken from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Receiver {
    /// The prototype of the class that is named there, or its instance in its own code.
    Own(Position),
    /// The result of calling what is named there.
    Made(Position),
    /// What is named there, as `cart` in `getattr(cart, "total")`.
    Named(Position),
    /// What a runner or another file supplies, so that only a [`Probe`] can tell its type.
    Supplied,
}

impl Site {
    pub const fn plain(role: Role) -> Self {
        Self { role, form: Form::Plain, meaning: None, variable: None, receiver: None, usage: None }
    }
}

/// All bindings of one name in one scope.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variable {
    /// Tells the scopes of a file apart. It is 0 for the module's.
    pub scope: u32,
    /// An import may bind it, so it may stand for a symbol of another file.
    pub is_imported: bool,
}

/// What the code does with a match.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// Nothing that hands the symbol to other code: a declaration, an import, a type, a receiver.
    Plain,
    /// It is stored or passed on, and may then be used under any name.
    Value,
    Called {
        spread: Option<Spread>,
    },
    /// The class whose name is at `heir` inherits from it.
    Base {
        heir: Position,
    },
    /// It declares a parameter that a keyword can set. `function` is the name that callers use.
    Parameter {
        function: Position,
    },
    /// It names an argument in a call.
    Keyword {
        callee: Option<Position>,
        collector: Option<Collector>,
        /// All the keywords of that call.
        given: Vec<String>,
        /// The callee is a variable or a result, so the call may reach another function each time.
        may_vary: bool,
    },
    /// It is called in a template, where the types of the arguments may choose any function of its name.
    Dependent,
    /// It lists the name as an export. `starred` are the modules whose names its file takes all of.
    Listed {
        starred: Vec<Position>,
    },
    /// It is both a variable and a key, as in `{ a }`.
    Shorthand,
    /// It both reads a member and assigns a variable, as in `({ a } = b)`.
    Unpacked,
    /// A key of what a test supplies in a module's place. The path has no extension.
    Mocked {
        module: Option<PathBuf>,
    },
    Text(Mention),
}

/// The `**options` of `f(a, **options)`, which may set any parameter but those that the call fills by position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spread {
    pub filled: usize,
    /// Its keys are made at run time, as in `**vars(args)`, so no match need spell them.
    pub is_opaque: bool,
}

/// A well-known callee that takes any keyword.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Collector {
    /// It keeps them, to be passed on or spread later, as `dict` and `partial` do.
    Keys,
    /// It makes them attributes, as `Mock` does.
    Attributes,
}

/// How a name stands in something other than code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mention {
    /// In a comment, a document or a sentence, or as a label that nothing looks up.
    Prose,
    /// A string or a setting's value that is just the name.
    Exact,
    /// Such a string that titles the definition of a namesake, as in `const a = define("a", () => {})`.
    Title,
    /// A string that is just the name, in a language that can look only members up.
    Member,
    /// A key of data.
    Key,
    /// After the module or object that holds it, as in `shop.cli:run`.
    Path { qualifier: String },
    /// Before one of its own members, as in `cart.total`.
    Head,
    /// A named hole in a route, an option or a format, as in `<int:id>`.
    Slot,
    /// In a template's code.
    Template { is_member: bool },
    /// In an interpreter session that a test runner may replay.
    Example,
    /// In a script of the symbol's language, which has no extension.
    Script,
    /// In the source of another language.
    Foreign,
    /// Under a spelling that the language or a framework derives, as `_Cart__total` or `cart__total`.
    Respelled,
    /// A string from which a name is built at run time, and the symbol's name fits it.
    Computed,
}

/// Code that turns the names of an object's fields into data, and what tells whose object that is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dump {
    /// The syntax alone brings it together with the field's owner.
    Related,
    /// It may take any object of its file.
    Untyped,
    /// It takes the expression in `extent`.
    Typed {
        extent: Range<Position>,
        /// The names whose types the expression is made of.
        names: Vec<Position>,
        /// Where its file takes a member of the field's name from the same expression.
        reads: Vec<Position>,
    },
    /// It is a member that gives such a name if this module of the standard library declares it.
    Property { module: String },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Dumps {
    pub files: Vec<(PathBuf, Vec<(Position, Dump)>)>,
    /// The types that take over the holder's members, going by names alone.
    pub heirs: Vec<(PathBuf, Position)>,
}

/// What some declarations are. The answer has the same shape as `files`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Describe {
    pub files: Vec<(PathBuf, Vec<Position>)>,
    /// Directories above these say nothing about a file.
    pub roots: Vec<PathBuf>,
    /// Finding it reads manifests.
    pub with_reach: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub sort: Sort,
    pub visibility: Visibility,
    /// The path by which its file is imported, which the file's twins share.
    pub module: PathBuf,
    pub purpose: Purpose,
    pub reach: Option<Reach>,
    /// A class's bases, as [`Owner::bases`].
    pub bases: Vec<Position>,
    /// A member that no code outside its class can use by this name.
    pub is_private: bool,
    /// A member that only its class's bases and heirs are meant to use.
    pub is_protected: bool,
    /// A field that its class's constructor takes as a keyword.
    pub is_keyword: bool,
    /// A field that its class's body declares with a type, as a schema's fields are.
    pub is_annotated: bool,
    /// A member of the class itself, which a server does not join to those that override it.
    pub is_static: bool,
    /// One of an enumeration's values.
    pub is_variant: bool,
    /// Other files can take it only from its module, by an export that the syntax shows.
    pub is_module_export: bool,
    /// The class, type or object literal of a member.
    pub owner: Option<Owner>,
    /// For a parameter that a keyword can set: the name that its function's callers use.
    pub function: Option<Position>,
    /// For such a parameter: how many arguments come before it, if a call can fill it by position too.
    pub index: Option<usize>,
    /// For such a parameter: all the keywords that its function takes, unless it takes any.
    pub taken: Option<Vec<String>>,
    /// A function or class that takes keywords which it does not declare.
    pub collects_keywords: bool,
    /// A class whose own code spreads keywords into its constructor, or into its base's.
    pub spreads_keywords: bool,
    /// A decorator hands it, or its function, to other code.
    pub is_registered: bool,
    /// The last name of each such decorator.
    pub decorators: Vec<String>,
    /// Its name has the form by which base classes commonly find a method, as `visit_Call`.
    pub is_hook: bool,
    /// Other words that stand for it.
    pub spellings: Vec<String>,
    /// Why a framework may find it by its name, completing "… may be found by its name: ".
    pub convention: Option<String>,
    /// The language or its library calls it where it is not named.
    pub is_implicit: bool,
    /// Known where a language tells methods of one name apart by their parameters.
    pub signature: Option<Signature>,
    /// The other declarations in its file that must share its name, as a class's constructors must.
    pub tied: Vec<Position>,
    /// For a constructor that bears its class's name: where that class is named.
    pub constructs: Option<Position>,
    /// What comes before a class's name where it is written in full, if its own file says so.
    pub qualifier: Option<String>,
    /// Its file must bear its name.
    pub names_its_file: bool,
    /// For a variable whose declaration also reads a member of that name, as `const { a } = b` does.
    pub unpacks: Option<Unpacked>,
    /// Known where a server keeps apart declarations that can stand for one another.
    pub ties: Option<Ties>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ties {
    /// Its package or namespace, and its type.
    pub scope: String,
    /// Why a namesake in the same scope may be used in its place.
    pub variant: Option<Variant>,
    /// A call of it may run another type's method.
    pub is_virtual: bool,
    /// The server may not know which methods it overrides, or which implement it.
    pub has_hidden_kin: bool,
    /// A function that is declared here without its body.
    pub is_prototype: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variant {
    /// No build can hold both, so they are for different builds.
    ForBuild,
    Specialization,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unpacked {
    Member,
    /// One that a component's users set.
    Prop,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// Each type's own name, without its arguments. `None` for a type variable.
    pub parameters: Vec<Option<String>>,
    /// The last parameter may take any number of arguments.
    pub is_variadic: bool,
    /// It can override, or be overridden.
    pub is_virtual: bool,
    /// Classes of other packages can see it.
    pub is_public: bool,
    /// An interface declares it, or it has no body.
    pub is_abstract: bool,
    /// Its syntax shows that it overrides another.
    pub overrides: bool,
}

impl Signature {
    pub fn takes(&self, arguments: usize) -> bool {
        arguments == self.parameters.len() || (self.is_variadic && arguments + 1 >= self.parameters.len())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sort {
    Local,
    /// One that a keyword can set. Any other is a local.
    Parameter,
    Function,
    Class,
    Variable,
    Method,
    Field,
    /// A field that code reaches by a string.
    Key,
    #[default]
    Unknown,
}

impl Sort {
    pub fn is_member(self) -> bool {
        matches!(self, Self::Method | Self::Field | Self::Key)
    }

    pub fn is_top_level(self) -> bool {
        matches!(self, Self::Function | Self::Class | Self::Variable)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// In this part of its file.
    Within(Range<Position>),
    File,
    #[default]
    Everywhere,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// Where its name starts, or the type or literal itself if it has none.
    pub position: Position,
    pub name: Option<String>,
    pub kind: OwnerKind,
    /// Those that it declares itself.
    pub members: Vec<String>,
    /// The members that a value must have to pass for it. For a class, those are its public methods.
    pub required: Vec<String>,
    /// The names of its bases, other than those that only mark it, as `Generic` does.
    pub bases: Vec<Position>,
    /// It may have members that it does not list, by inheriting or spreading.
    pub is_open: bool,
    /// Its fields are also handled as data, by their names.
    pub is_data: bool,
    /// Its code takes its own members by names that it computes.
    pub dispatches: bool,
    /// It is itself a member of a class, whose heirs may put another in its place.
    pub is_nested: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OwnerKind {
    /// Only its instances and its heirs' pass for it.
    #[default]
    Nominal,
    /// A class whose base is handed to the function around it.
    Mixin,
    /// Whatever has its members passes for it.
    Structural,
    Literal,
    /// Its instances are classes.
    Metaclass,
    /// A function whose `prototype` holds the members. No compiler links their uses.
    Constructor,
}

/// Where a name stands outside its language's source files, and where those derive or compute it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindMentions {
    pub scope: Scope,
    pub name: String,
    pub sort: Sort,
    pub spellings: Vec<String>,
    /// Search only this source file, which may be a dependency's.
    pub only: Option<PathBuf>,
    /// For a member whose name can become data.
    pub holder: Option<Holder>,
    /// As [`Profile::decorators`].
    pub decorators: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Holder {
    pub name: Option<String>,
    pub is_enumeration: bool,
    /// As [`Owner::is_data`].
    pub is_data: bool,
    /// As [`Profile::is_annotated`].
    pub is_annotated: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Mentions {
    pub files: Vec<(PathBuf, Vec<(Position, Mention)>)>,
    pub dumps: Dumps,
    /// How many source files of the language, and how many other text files, there were to search.
    pub sources: usize,
    pub others: usize,
    /// A manifest or a file of settings holds the name.
    pub configures: bool,
}

/// The classes with several bases that descend from a class, going by names alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindMixers {
    pub scope: Scope,
    pub class: String,
}

/// The imports that take a module whole and use it as a value, so that its exports may pass for members.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindModuleValues {
    pub scope: Scope,
    pub module: PathBuf,
}

/// Whether code can reach an export only by spelling its name as code: no module that offers it is indexed or
/// passed on whole, and nothing is handed the export itself that could read its name.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IsSealed {
    pub scope: Scope,
    pub module: PathBuf,
    pub sort: Sort,
    pub uses: Vec<(PathBuf, Vec<Position>)>,
    /// Members that lead nowhere. None may be taken from such a module.
    pub unresolved: Vec<(PathBuf, Vec<Position>)>,
}

/// Code in which a server can resolve some members whose receivers are [`Receiver::Supplied`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WriteProbes {
    pub scope: Scope,
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

/// A file's text with code added at its end, so that all that it had keeps its place.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Probe {
    pub file: PathBuf,
    pub text: String,
    pub added_from: Position,
    /// Each member that was asked about, and where the added code repeats it.
    pub members: Vec<((PathBuf, Position), Position)>,
}

/// The calls that are handed a whole object which has a field.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindHandovers {
    pub scope: Scope,
    pub name: String,
    pub holder: Holder,
    pub uses: Vec<(PathBuf, Vec<Position>)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Handovers {
    pub file: PathBuf,
    /// The file's text with the field spelled out in each call, so that a server can tell who declares it there.
    pub text: String,
    pub places: Vec<Handover>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Handover {
    pub object: Position,
    /// `None` for an element of a page, which takes any key.
    pub callee: Option<Position>,
    /// The callee, or what it is taken from, is imported or global.
    pub is_imported: bool,
    /// Where [`Handovers::text`] spells the field.
    pub spelled: Position,
}

/// Why the matches would come to mean something else under a new name, if they would.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ObjectToName {
    pub files: Vec<(PathBuf, Vec<Position>)>,
    pub new: String,
    pub sort: Sort,
}

/// Each completes "NEW_NAME …".
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Objection {
    Refusal(String),
    /// The change of meaning may be what the user wants.
    Doubt(String),
}

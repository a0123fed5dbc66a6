//! How the runtime, Lombok, test runners and well-known frameworks find a declaration.

use tree_sitter::Node;

use super::declaration::{
    Declaration, Kind, all_bases, annotations, has_modifier, members, name_of, parameters,
};

/// These speak to the compiler or a checker, and hand nothing to other code.
const PLAIN: &str = "Override Deprecated SuppressWarnings SafeVarargs FunctionalInterface Nullable NonNull Nonnull \
    NotNull CheckForNull CheckReturnValue CanIgnoreReturnValue VisibleForTesting SuppressFBWarnings Immutable \
    ThreadSafe NotThreadSafe GuardedBy NullMarked InlineMe Beta Retention Target Documented Inherited Repeatable \
    Serial SneakyThrows Slf4j Log4j2 Contract";
const TESTS: &str = "Test ParameterizedTest RepeatedTest TestFactory TestTemplate Before After BeforeClass AfterClass \
    BeforeEach AfterEach BeforeAll AfterAll Nested RunWith Benchmark";
/// On a class, these make Lombok write methods for each field, and on a field for that one.
const LOMBOK: &str = "Data Value Getter Setter With Builder SuperBuilder Accessors FieldNameConstants";
/// On a class, these map each of its properties by name.
const MAPPED: &str = "Entity Embeddable MappedSuperclass Document Table Node ConfigurationProperties XmlRootElement \
    XmlType XmlAccessorType JsonIgnoreProperties JsonInclude JsonAutoDetect JsonNaming JsonPropertyOrder \
    JsonSerialize JsonDeserialize Serdeable Introspected";
/// On a class, these make a bean whose name is derived from the class's.
const BEANS: &str = "Component Service Repository Controller RestController Configuration Named ManagedBean";
/// Without a name of their own, these take that of what they annotate.
const NAMING: &str = "Bean PathVariable RequestParam RequestHeader RequestPart CookieValue MatrixVariable \
    SessionAttribute RequestAttribute JsonProperty JsonGetter JsonSetter Expose Column JoinColumn XmlElement \
    XmlAttribute Resource Argument QueryMapping MutationMapping SchemaMapping Entity MethodSource FieldSource FXML";
/// Annotations for which a processor writes a class, and what it puts before and after the name.
const GENERATED: [(&str, &str, &str); 7] = [
    ("Builder SuperBuilder RecordBuilder", "", "Builder"),
    ("Entity Embeddable MappedSuperclass", "", "_"),
    ("Entity Embeddable MappedSuperclass Document", "Q", ""),
    ("Mapper", "", "Impl"),
    ("AutoValue", "AutoValue_", ""),
    ("Immutable", "Immutable", ""),
    ("Component", "Dagger", ""),
];
const READ_BY_THE_RUNTIME: &str = "serialVersionUID serialPersistentFields readObject readObjectNoData writeObject \
    readResolve writeReplace";

pub fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|own| own == name)
}

fn annotation<'a>(own: &Declaration<'a>, node: impl Into<Option<Node<'a>>>, list: &str) -> Option<&'a str> {
    annotations(own.text, node.into()?).into_iter().map(|(name, _)| name).find(|name| is_among(list, name))
}

fn is_annotated(own: &Declaration, node: Node) -> bool {
    annotations(own.text, node).iter().any(|(name, _)| !is_among(PLAIN, name))
}

fn has_base<'a>(
    own: &Declaration<'a>,
    class: impl Into<Option<Node<'a>>>,
    test: impl Fn(&str) -> bool,
) -> bool {
    class.into().is_some_and(|class| all_bases(class).into_iter().any(|base| test(own.spelled(base))))
}

fn is_main(own: &Declaration, member: Node) -> bool {
    member.kind() == "method_declaration"
        && !has_modifier(member, "private")
        && name_of(member).is_some_and(|name| is_among("main premain agentmain", own.spelled(name)))
}

fn is_named_as_test(name: &str) -> bool {
    name.starts_with("Test") || ["Test", "Tests", "TestCase", "IT"].iter().any(|end| name.ends_with(end))
}

/// JUnit 3 runs the methods whose names start so, in any heir of `TestCase`.
fn is_test_by_name(own: &Declaration) -> bool {
    own.kind == Kind::Method
        && own.name.starts_with("test")
        && own.has("public")
        && parameters(own.node).is_empty()
        && annotation(own, own.node, TESTS).is_none()
        && has_base(own, own.owner(), |_| true)
}

/// A test, or a class that holds some.
pub fn is_test(own: &Declaration) -> bool {
    let holds_tests = || {
        (is_named_as_test(own.name) && own.around.len() == 1 && has_base(own, own.node, |_| true))
            || members(own.node).into_iter().any(|member| annotation(own, member, TESTS).is_some())
    };
    annotation(own, own.node, TESTS).is_some()
        || is_test_by_name(own)
        || (own.kind == Kind::Type && holds_tests())
}

pub fn is_read_by_the_runtime(own: &Declaration) -> bool {
    is_among(READ_BY_THE_RUNTIME, own.name)
        && !own.has("public")
        && matches!(own.kind, Kind::Field | Kind::Method)
}

/// Whether something may use it, whatever its name.
pub fn is_handed_on(own: &Declaration) -> bool {
    let is_entry = |node: Node| is_annotated(own, node) || is_main(own, node) || has_modifier(node, "native");
    is_entry(own.node)
        || match own.kind {
            Kind::Type => {
                members(own.node).into_iter().any(is_entry)
                    || has_base(own, own.node, |it| it.ends_with("Repository"))
            }
            Kind::Method => parameters(own.node).into_iter().any(|it| is_annotated(own, it)),
            _ => !own.is_static() && own.owner().is_some_and(|class| is_annotated(own, class)),
        }
}

/// Completes "… may be found by its name: ".
pub fn convention(own: &Declaration) -> Option<String> {
    let class = own.owner();
    let gives_no_name = |arguments: &str| {
        let first = arguments.trim_start_matches(|c: char| c == '(' || c.is_whitespace());
        let mut pairs = first.split(',').filter_map(|argument| argument.split_once('='));
        !(first.starts_with(['"', '{']) || pairs.any(|(key, _)| is_among("name value", key.trim())))
    };
    let mut own_annotations = annotations(own.text, own.node).into_iter();
    if let Some((name, _)) =
        own_annotations.find(|(name, given)| is_among(NAMING, name) && gives_no_name(given))
    {
        return Some(format!("`@{name}` takes its name, as it is given no other"));
    }
    let is_state = (own.kind == Kind::Field && !own.is_static()) || own.kind == Kind::Component;
    if let Some(name) = annotation(own, class, MAPPED).filter(|_| is_state || property(own).is_some()) {
        return Some(format!("`@{name}` maps its class's properties by their names"));
    }
    let is_serialized =
        is_state && !own.has("transient") && has_base(own, class, |base| base == "Serializable");
    let any_member = |class: Option<Node>, test: &dyn Fn(Node) -> bool| {
        class.is_some_and(|it| members(it).into_iter().any(test))
    };
    let takes_arguments_from_it = |member: Node| {
        name_of(member).is_some_and(|name| own.spelled(name) == own.name)
            && annotation(own, member, "MethodSource FieldSource").is_some()
    };
    let reason = match own.kind {
        Kind::Local => return parameter_convention(own),
        _ if is_serialized => "serialization stores a field under its name",
        _ if own.has("native") => "native code implements it under that name",
        Kind::Type if any_member(Some(own.node), &|it| has_modifier(it, "native")) => {
            "native code spells it in the names of its functions"
        }
        Kind::Type if is_named_as_test(own.name) && own.around.len() == 1 && is_test(own) => {
            "a build tool picks the classes to test by their names"
        }
        Kind::Method
            if own.is_abstract() && annotation(own, class, "AutoValue Immutable Builder").is_some() =>
        {
            "an annotation processor writes code that bears it"
        }
        Kind::Method if is_main(own, own.node) => "the runtime starts a program there",
        Kind::Method if is_test_by_name(own) => "JUnit 3 runs the methods whose names start with `test`",
        Kind::Method if is_derived_query(own) => "Spring Data derives a query from it",
        Kind::Method if annotation(own, class, "Mapper").is_some() => {
            "a mapper's statement or implementation bears it"
        }
        Kind::Method | Kind::Field
            if own.text.contains("Source") && any_member(class, &takes_arguments_from_it) =>
        {
            "a test of the same name takes its arguments from it"
        }
        _ => return None,
    };
    Some(reason.into())
}

fn is_derived_query(own: &Declaration) -> bool {
    own.node.child_by_field_name("body").is_none()
        && !own.has_annotation("Query")
        && has_base(own, own.owner(), |base| base.ends_with("Repository"))
}

fn parameter_convention(own: &Declaration) -> Option<String> {
    let function = own.around.get(1).filter(|_| own.around[0].kind() == "formal_parameters")?;
    let names_it = |(_, given): &(&str, &str)| {
        ["#", ":", "{"].iter().any(|sign| given.contains(&format!("{sign}{}", own.name)))
    };
    let quoting = annotations(own.text, *function).into_iter().find(names_it).map(|(name, _)| name);
    let by_names = quoting.or_else(|| annotation(own, *function, "JsonCreator ConstructorBinding"))?;
    (!is_annotated(own, own.node))
        .then(|| format!("`@{by_names}` goes by the names of its method's parameters"))
}

/// The property that a getter or a setter stands for, as `lastName` for `getLastName`.
pub fn property(own: &Declaration) -> Option<String> {
    let is_accessor = own.kind == Kind::Method && own.is_public() && !own.is_static();
    let prefixes: &[_] = match parameters(own.node).len() {
        0 if is_accessor => &["get", "is"],
        1 if is_accessor => &["set"],
        _ => return None,
    };
    let rest = prefixes.iter().find_map(|prefix| own.name.strip_prefix(prefix))?;
    rest.starts_with(char::is_uppercase).then(|| decapitalized(rest))
}

fn lombok<'a>(own: &Declaration<'a>, list: &str) -> Option<&'a str> {
    let is_field = matches!(own.kind, Kind::Field | Kind::Component) && own.text.contains("lombok");
    is_field.then(|| annotation(own, own.node, list).or_else(|| annotation(own, own.owner(), list)))?
}

/// Whether Lombok may write methods or constants that have just the field's name. A `lombok.config` can ask
/// for that of any accessor.
pub fn has_generated_namesakes(own: &Declaration) -> bool {
    lombok(own, LOMBOK).is_some()
}

pub fn spellings(own: &Declaration) -> Vec<String> {
    if lombok(own, LOMBOK).is_some() {
        // A boolean `isOpen` has the setter `setOpen`.
        let stems =
            [Some(own.name), own.name.strip_prefix("is").filter(|it| it.starts_with(char::is_uppercase))];
        let accessors =
            |stem| ["get", "is", "set", "with"].map(|prefix| prefix.to_owned() + &capitalized(stem));
        let written = Vec::from_iter(
            own.owner()
                .into_iter()
                .flat_map(members)
                .filter(|it| it.kind() == "method_declaration")
                .filter_map(name_of),
        );
        let is_generated =
            |name: &String| name != own.name && !written.iter().any(|it| own.spelled(*it) == name);
        return stems.into_iter().flatten().flat_map(accessors).filter(is_generated).collect();
    }
    if own.kind != Kind::Type {
        return Vec::from_iter(property(own));
    }
    let bean = annotation(own, own.node, BEANS).map(|_| decapitalized(own.name));
    let is_marked = |list: &str| {
        let mut holders = members(own.node).into_iter().chain([own.node]);
        holders.any(|holder| annotation(own, holder, list).is_some())
    };
    let generated =
        GENERATED.iter().filter(|(annotations, ..)| own.text.contains('@') && is_marked(annotations));
    let generated = generated.map(|(_, start, end)| format!("{start}{}{end}", own.name));
    generated.chain(bean).filter(|spelling| spelling != own.name).collect()
}

/// Whether Lombok writes a method of some name for a field.
pub fn generates(field: &Declaration, method: &str) -> bool {
    field.kind == Kind::Field && spellings(field).iter().any(|name| name == method)
}

pub fn capitalized(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// By the rule for beans, `URL` stays as it is.
fn decapitalized(name: &str) -> String {
    let mut letters = name.chars();
    match letters.next() {
        Some(first) if !letters.as_str().starts_with(char::is_uppercase) => {
            first.to_lowercase().chain(letters).collect()
        }
        _ => name.into(),
    }
}

use std::path::Path;

use messages::ledger::{Form, Mention, Profile, Site};

use super::LANGUAGE;
use super::evidence::EVIDENCE;
use crate::evidence::Parsed;
use crate::testing::{around, check_declarations, check_reach, check_roles, path};
use crate::words::Word;

/// Reads each match of a word.
fn each<T>(text: &str, word: &str, read: impl Fn(&Parsed, usize) -> T) -> Vec<T> {
    let path = Path::new("A.java");
    let outline = (LANGUAGE.outline)(path, text).unwrap();
    let file = Parsed { path, text, outline: &outline, tree: (EVIDENCE.parse)(path, text).unwrap() };
    assert!(!file.tree.root_node().has_error(), "{text}");
    Word::new(word, LANGUAGE.spelling).matches(text).map(|found| read(&file, found.start)).collect()
}

fn sites(text: &str, word: &str) -> Vec<Site> {
    each(text, word, |file, offset| {
        let mut sites = [(offset, Site::plain(file.outline.syntax(text, file.position(offset)).role))];
        (EVIDENCE.examine)(file, &mut sites);
        sites[0].1.clone()
    })
}

fn profile(text: &str, word: &str) -> Profile {
    each(text, word, |file, offset| (EVIDENCE.describe)(file, offset)).into_iter().flatten().next().unwrap()
}

#[test]
fn names_have_roles_in_code_and_in_doc_comments() {
    check_roles(
        "A.java",
        &[
            ("package a.x; import x.B; import static a.B.x;", "NotASymbol Name Import"),
            (
                "class A { void x(int x) { x: x(a.x, a::x); break x; } }",
                "Declaration Declaration NotASymbol Name Member Member NotASymbol",
            ),
            (
                "/** x {@link A#x(x x, x... x)} {@code x}\r\n * @param x x\n * @see\n *   x */",
                "Text Link Link Text Link Text Text Link Text Link",
            ),
            ("/* {@link x} */ /** @see x://x */", "Text Text Text"),
        ],
    );
    check_declarations(
        "A.java",
        &[("record A(int b) { void c(int d) {} }", "class:A .field:A.b .method:A.c")],
    );
}

#[test]
fn a_name_s_place_tells_what_it_can_stand_for() {
    for (code, expected) in [
        ("x(1, /* a */ 2); a.x(); f(a::x);", "Method(2) Method(0) AnyMethod"),
        ("x a = new x<>(1); new x.B(); new x[1].clone();", "Type Constructor(1) Type Type"),
        (
            "a = x; x.b(); a.x.b(); a.x = 1; f(x::b); f(x::new);",
            "Variable Qualifier Qualifier Variable Qualifier -",
        ),
        ("f(x); int x = 1; f(x); new A() { int b = x; };", "Variable Local Local Variable"),
        ("for (int x : x) f(x); f(x -> x); f(x);", "Local Variable Local Local Local Variable"),
        ("try (A x = a) { f(x); } catch (E e) { f(x); }", "Local Local Variable"),
        ("int x; switch (a) { case x: }", "Local Variable"),
        ("if (a instanceof A x) f(x);", "Local Variable"),
    ] {
        let found = sites(&format!("class A {{ void m() {{ {code} }} }}"), "x");
        let found = found.iter().map(|site| site.usage.map_or("-".into(), |usage| format!("{usage:?}")));
        assert_eq!(Vec::from_iter(found).join(" "), expected, "{code}");
    }
}

#[test]
fn a_string_may_name_a_symbol_for_reflection_or_in_a_query() {
    for (code, expected) in [
        (r#"String a = "X";"#, Mention::Exact),
        (r#"String a = "no X here";"#, Mention::Prose),
        (r#"String a = "Cannot make a.b.X now";"#, path("a.b")),
        (r#"String a = "a.B$X";"#, Mention::Exact),
        (r#"String a = b + ".X";"#, Mention::Exact),
        (r#"String a = "select o from X o";"#, Mention::Exact),
        (r#"String a = "select o.X from A o";"#, Mention::Exact),
        (r#"@PreAuthorize("@a.X(#id) or b") int a;"#, Mention::Exact),
        (r#"@DisplayName("an X is made") int a;"#, Mention::Prose),
    ] {
        assert_eq!(sites(&format!("class A {{ {code} }}"), "X")[0].form, Form::Text(expected), "{code}");
    }
}

#[test]
fn other_files_are_read_as_the_frameworks_read_them() {
    let code = Some(Mention::Template { is_member: false });
    for (file, text, expected) in [
        ("A.kt", "a.x()", Some(Mention::Script)),
        ("A.kt", "// a.x()", Some(Mention::Prose)),
        ("a.jsp", "<c:out value='a.x'/>", code.clone()),
        ("a.html", "<input th:field=\"*{x}\">", code.clone()),
        ("a.html", "<a href='A.html#x'>", None),
        ("beans.xml", "<property name=\"x\"/>", Some(Mention::Exact)),
        ("a.fxml", "<Button onAction=\"#x\"/>", Some(Mention::Exact)),
        ("a.xml", "<if test=\"x != null\">", code),
        ("pom.xml", "<scope>x</scope>", Some(Mention::Prose)),
        ("spring.factories", "a.B$x", Some(Mention::Exact)),
        ("a.c", "GetMethodID(c, \"x\", s)", Some(Mention::Exact)),
    ] {
        let at = text.rfind('x').filter(|_| text.contains('$'));
        let around = at.map_or_else(|| around(text), |at| crate::prose::Around::new(text, at..at + 1));
        assert_eq!(
            (EVIDENCE.conventions.unwrap().mention)(Path::new(file), around),
            expected,
            "{file}: {text}"
        );
    }
}

#[test]
fn a_signature_has_erased_types() {
    let signature =
        profile("class A<T> { <U> void x(java.util.List<T> a, T b, U[] c, int d[], String... e) {} }", "x")
            .signature;
    let types = signature.unwrap().parameters.into_iter().map(|name| name.unwrap_or("?".into()));
    assert_eq!(Vec::from_iter(types).join(" "), "List ? ? int[] String[]");
    let record =
        "record A(int x) { A(int x) { this.x = x; } A(long x) { this(0); } public int x() { return x; } }";
    assert_eq!(profile(record, "x").tied.len(), 2);
    assert_eq!(profile(record, "A").tied.len(), 2);
    assert_eq!(profile("package a.b; class A { class X {} }", "X").qualifier.unwrap(), "a.b.A");
}

#[test]
fn frameworks_find_some_declarations_by_name() {
    for (code, is_found) in [
        ("@Entity class A { int x; }", true),
        ("@Entity class A { static int x; }", false),
        ("class A implements Serializable { int x; }", true),
        ("class A { @Bean B x() {} }", true),
        ("class A { @Bean(\"b\") B x() {} }", false),
        ("class A { void m(@PathVariable int x) {} }", true),
        ("class A { void m(@PathVariable(\"id\") int x) {} }", false),
        ("class A { void m(@RequestParam(defaultValue = \"name\") B x) {} }", true),
        ("class A { void m(@RequestParam(required = false, name = \"b\") B x) {} }", false),
        ("class A { @XmlElement(namespace = \"b\") B x; }", true),
        ("class A { @Cacheable(key = \"#x\") void m(int x) {} }", true),
        ("interface A extends JpaRepository<B, C> { B x(); }", true),
        ("interface A extends JpaRepository<B, C> { @Query(\"q\") B x(); }", false),
        ("class A { static B x() {} @MethodSource void x(int a) {} }", true),
        ("class A { native void x(); }", true),
        ("class A { @Test void x() {} }", false),
    ] {
        assert_eq!(profile(code, "x").convention.is_some(), is_found, "{code}");
    }
    assert_eq!(profile("class A { public int getLastName() {} }", "getLastName").spellings, ["lastName"]);
    assert_eq!(profile("@Builder @Service class Ab {}", "Ab").spellings, ["AbBuilder", "ab"]);
    let lombok = profile("import lombok.Data; @Data class A { int x; void setX(int a) {} }", "x");
    assert_eq!(lombok.spellings, ["getX", "isX", "withX"]);
}

#[test]
fn only_what_nothing_else_can_reach_is_private() {
    for (code, expected) in [
        (
            "class A { private A() {} private void b() {} void c() {} public void d() {} }",
            "A:Private b:Private c:Private d:Exported",
        ),
        (
            "class A { int b; static int c = 1; static B d = new B(); static long serialVersionUID; }",
            "A:Private b:Dynamic c:Private d:Effects",
        ),
        (
            "class A { @PostConstruct private void b() {} @Deprecated void c() {} }",
            "A:EntryPoint b:EntryPoint c:Private",
        ),
        ("class A { public static void main(String[] a) {} }", "A:EntryPoint main:EntryPoint"),
        ("class A { @Test void b() {} private void c() {} }", "c:Private"),
        ("interface A { void b(); } enum C { D }", "A:Private b:Override C:Private D:Dynamic"),
        ("class A { private void b() { c.getDeclaredMethods(); } }", "A:Dynamic b:Dynamic"),
    ] {
        check_reach("A.java", code, expected);
    }
}

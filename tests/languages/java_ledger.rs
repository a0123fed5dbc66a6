//! What the ledger and its views say of Java. Starting the server is what costs, so one serves them all.

use testkit::*;

use crate::machine::Machine;

crate::tests![uses_renames_calls_and_dead_code_are_the_compiler_s];

/// A comment such as `/*a,b*/` marks the name after it as a use of the symbols `a` and `b`.
const SHOP: &str = r#"
    --- pom.xml
    <project><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
    <properties><maven.compiler.release>21</maven.compiler.release></properties></project>
    --- src/main/java/shop/Shape.java
    package shop;
    public interface Shape { double /*area*/area(); }
    interface Sink<T> { void /*take*/take(T item); }
    interface Wide { int /*width*/width(); }
    --- src/main/java/shop/Box.java
    package shop;
    public class /*Box*/Box implements Shape, Comparable</*Box*/Box> {
        public static final int /*MAX*/MAX = 3;
        int depth;
        public /*Box*/Box() { /*new*/this(1); }
        public /*Box,new*/Box(int depth) { this.depth = depth; }
        public double /*area*/area() { return depth; }
        public void /*add*/add(int n) { depth += n; }
        public void add(String s) { /*add*/add(s.length()); }
        public static /*Box*/Box /*of*/of(int n) { return new /*Box,new*/Box(n); }
        public static /*Box*/Box of(String s) { return null; }
        public static int /*empty*/empty() { return 0; }
        public int compareTo(/*Box*/Box other) { return 0; }
    }
    --- src/main/java/shop/Kinds.java
    package shop;
    class Big extends /*Box*/Box { Big() { /*new*/super(2); } public double /*area*/area() { return super./*area*/area(); } }
    class Flat { public double /*area*/area() { return 1; } }
    class Mixed extends Flat implements Shape {}
    class Garden { double area() { return 2; } }
    class Words implements Sink<String> { public void /*take*/take(String word) {} void take(int count) {} }
    record Size(int /*width*/width) implements Wide { int twice() { return /*width*/width * 2; } }
    enum Tone { /*DARK*/DARK { int /*level*/level() { return 1; } }; int /*level*/level() { return 0; } }
    --- src/main/java/app/Till.java
    package app;
    import static shop./*Box*/Box./*MAX*/MAX;
    import static shop./*Box*/Box./*empty*/empty;
    import static shop./*Box*/Box./*of*/of;
    import java.util.function.*;
    import shop.*;
    /** Rings up a {@link Shape}, whose area counts. */
    public class Till {
        double ring(Shape shape, shop./*Box*/Box box, java.util.List<String> names) {
            IntConsumer adder = box::/*add*/add;
            Supplier<Shape> maker = /*Box*/Box::new;
            Shape odd = new Shape() { public double /*area*/area() { return /*MAX*/MAX; } };
            names.add("a"); box.add("a"); /*of*/of(1); of("a"); /*empty*/empty();
            return shape./*area*/area();
        }
        double weigh(/*Box*/Box box) { return box./*area*/area(); }
    }
    --- src/main/java/shop/Uses.java
    package shop;
    class Uses {
        /** See {@link Garden#area()}.
         * @param tone its colour */
        public int all(Big big, Size size, Wide wide, Words words, Tone tone) {
            big./*area*/area(); new Garden().area(); words./*take*/take("a"); words.take(1);
            switch (tone) { case /*DARK*/DARK: return tone./*level*/level(); }
            return size./*width*/width() + wide./*width*/width();
        }
        private void spare() {}
        private void spare(int used) {}
        private void byName() {}
        @Deprecated static int LEFT = 1;
        public static void main(String[] a) throws Exception { new Uses().spare(1); String.valueOf("byName"); }
    }
    --- src/main/java/app/web/Owner.java
    package app.web;
    import lombok.Data;
    import missing.*;
    @Data class Pet { private String breed; }
    interface Owners extends JpaRepository<Owner, Long> { Owner findByLastName(String name); }
    class Plugin {}
    class Loaded {}
    @Entity public class Owner {
        private String lastName;
        public String getLastName() { return lastName; }
        void pay(int cents) {}
        void pay(String words) {}
        void greet() {}
        void visit(Pet pet, Gone gone) throws Exception { pet.getBreed(); pay(gone.sum()); Class.forName("app.web.Loaded"); }
    }
    --- src/main/resources/templates/owner.html
    <input th:field="*{lastName}">
    --- src/main/resources/META-INF/services/web.Plugin
    other.Thing
    --- src/main/kotlin/Hello.kt
    fun hello(owner: Owner) = owner.greet()"#;

fn uses_renames_calls_and_dead_code_are_the_compiler_s(machine: &Machine) {
    let sandbox = machine.sandbox(SHOP);
    let mut host = sandbox.serve(&["--allow-writes"]);
    references_are_the_marked_names(&sandbox, &mut host);
    what_frameworks_may_use_stays_open(&mut host);
    callers_are_those_that_can_run_it(&mut host);
    only_what_nothing_reaches_is_certainly_dead(&mut host);
    renames_keep_the_code_compiling(&sandbox, &mut host);
}

fn marked(sandbox: &Sandbox, symbol: &str) -> Vec<String> {
    let mut found = Vec::new();
    for file in ["app/Till", "shop/Box", "shop/Kinds", "shop/Shape", "shop/Uses"] {
        let file = format!("src/main/java/{file}.java");
        for (line, text) in (1..).zip(sandbox.root.read(&file).lines()) {
            let marks = text.match_indices("*/").filter(|(at, _)| {
                text[..*at].rsplit_once("/*").is_some_and(|(_, mark)| mark.split(',').any(|it| it == symbol))
            });
            found.extend(marks.map(|(at, _)| format!("{file}:{line}:{}", at + 3)));
        }
    }
    found
}

fn place(text: &str) -> Value {
    let parts = Vec::from_iter(text.split(':'));
    at(parts[0], parts[1].parse().unwrap(), parts[2].parse().unwrap())
}

fn sorted(mut places: Vec<String>) -> Vec<String> {
    places.sort();
    places
}

fn references_are_the_marked_names(sandbox: &Sandbox, host: &mut Host) {
    let first_and_last = ["area", "take", "width", "add", "MAX", "empty", "DARK", "level"].map(|symbol| {
        let uses = marked(sandbox, symbol);
        (symbol, vec![place(&uses[0]), place(&uses[uses.len() - 1])])
    });
    let by_declaration = [
        ("Box", vec![json!({"symbol": "Box"})]),
        ("new", vec![json!({"file": "src/main/java/shop/Box.java", "line": 6})]),
        ("of", vec![json!({"file": "src/main/java/shop/Box.java", "line": 10})]),
    ];
    for (symbol, places) in first_and_last.into_iter().chain(by_declaration) {
        for place in places {
            let found = complete(&host.call("lsp_references", place.clone()));
            assert_eq!(sorted(found), sorted(marked(sandbox, symbol)), "{symbol} at {place}");
        }
    }
    failure(&host.call("lsp_references", json!({"symbol": "Box.add"})), "AMBIGUOUS_SYMBOL");
    let linked = complete(&host.call("lsp_references", json!({"symbol": "Garden.area"})));
    assert!(linked.contains(&"src/main/java/shop/Uses.java:3:27".into()), "{linked:?}");
    assert!(gaps(&host.call("lsp_references", json!({"symbol": "Box.compareTo"}))).contains("library"));
    let hover = host.text("lsp_hover", place(&marked(sandbox, "add")[0]));
    assert!(hover.contains("shop.Box.add(int n)") && !hover.contains("file:"), "{hover}");
}

fn what_frameworks_may_use_stays_open(host: &mut Host) {
    let pay = json!({"file": "src/main/java/app/web/Owner.java", "line": 11});
    for (place, expected) in [
        (json!({"symbol": "Pet.breed"}), "Owner.java:14 respelled"),
        (json!({"symbol": "Owner.lastName"}), "Owner.java:5 respelled, owner.html:1 in-template"),
        (json!({"symbol": "Owner.getLastName"}), "owner.html:1 respelled"),
        (json!({"symbol": "Owner.greet"}), "Hello.kt:1 in-script"),
        (json!({"symbol": "Plugin"}), "web.Plugin:1 in-setting"),
        (pay, "Owner.java:14 unresolved"),
    ] {
        let result = host.call("lsp_references", place);
        let open = result["unresolved"].as_array().unwrap_or_else(|| panic!("{result:#}")).iter().map(|it| {
            let file = it["file"].as_str().unwrap().rsplit('/').next().unwrap();
            format!("{file}:{} {}", it["line"], it["reason"].as_str().unwrap())
        });
        assert_eq!((Vec::from_iter(open).join(", "), &result["complete"]), (expected.into(), &json!(false)));
    }
    let loaded = host.call("lsp_references", json!({"symbol": "Loaded"}));
    assert_eq!((places(&loaded["locations"]).len(), &loaded["doubts"]), (2, &json!([])), "{loaded:#}");
    assert!(gaps(&host.call("lsp_references", json!({"symbol": "findByLastName"}))).contains("Spring Data"));
}

fn callers_are_those_that_can_run_it(host: &mut Host) {
    let callers = host
        .text("lsp_call_hierarchy", json!({"symbol": "Box.area", "direction": "incoming", "maxDepth": 1}));
    let is_listed = ["Till.ring", "Till.weigh", "Big.area", "Uses.all"].map(|name| callers.contains(name));
    assert_eq!(is_listed, [true, true, true, false], "{callers}");
    let callees = host.text("lsp_call_hierarchy", json!({"symbol": "Till.weigh", "direction": "outgoing"}));
    assert!(callees.contains("Box.area") && !callees.contains(": double"), "{callees}");
}

fn only_what_nothing_reaches_is_certainly_dead(host: &mut Host) {
    let result = host.call("find_dead_code", json!({"path": "src/main/java/shop/Uses.java"}));
    assert_eq!(each(&result["certain"], "name"), ["spare", "LEFT"], "{result:#}");
    assert_eq!(each(&result["uncertain"], "name"), ["all", "Uses", "main", "byName"], "{result:#}");
}

fn renames_keep_the_code_compiling(sandbox: &Sandbox, host: &mut Host) {
    let mut rename = |mut place: Value, name: &str, apply: bool| {
        place["newName"] = json!(name);
        let preview = host.call("refactor_rename", place.clone());
        if apply {
            assert_eq!(
                (&preview["complete"], &preview["diagnostics"]),
                (&json!(true), &json!([])),
                "{preview:#}"
            );
            (place["apply"], place["digest"]) = (json!(true), preview["digest"].clone());
            assert_eq!(host.call("refactor_rename", place)["error"], Value::Null);
        }
        preview
    };
    failure(&rename(json!({"symbol": "Box.compareTo"}), "order", false), "REFACTORING_REFUSED");
    failure(&rename(json!({"symbol": "Size.twice"}), "width", false), "REFACTORING_REFUSED");
    failure(&rename(json!({"symbol": "Box.depth"}), "class", false), "INVALID_ARGUMENT");
    let shared_import = rename(json!({"file": "src/main/java/shop/Box.java", "line": 10}), "make", false);
    assert_eq!(shared_import["left"][0]["reason"], "shared-use", "{shared_import:#}");

    rename(json!({"symbol": "Flat.area"}), "surface", true);
    rename(json!({"symbol": "Wide.width"}), "breadth", true);
    // At a constructor, it is the class that is renamed, and its file.
    rename(json!({"file": "src/main/java/shop/Box.java", "line": 6}), "Crate", true);
    assert!(!sandbox.root.path("src/main/java/shop/Box.java").exists());
    let files = ["app/Till", "shop/Crate", "shop/Kinds", "shop/Shape", "shop/Uses"];
    let code = files.map(|file| sandbox.root.read(&format!("src/main/java/{file}.java"))).concat();
    for (mark, name) in [("area", "surface"), ("width", "breadth"), ("Box", "Crate")] {
        let comment = format!("/*{mark}*/");
        let mut after_marks = code.split(&comment).skip(1);
        assert!(after_marks.all(|rest| rest.starts_with(name)), "{mark} in {code}");
    }
    assert!(code.contains("new Garden().area()"));
}

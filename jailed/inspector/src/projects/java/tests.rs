use languages::testing::{TempProject, seeded};
use proptest::prelude::*;
use regex::Regex;

use super::*;

/// A project under `root`, with Maven's cache under `m2` and Gradle's under `gradle`.
struct Machine(TempProject);

impl Machine {
    fn new(files: &[(&str, &str)]) -> Self {
        let machine = Self(TempProject::new(&[]));
        files.iter().for_each(|(name, text)| machine.0.write(format!("root/{name}"), text));
        machine
    }

    /// Puts a library's jar and POM in a cache.
    fn cache(&self, cache: &str, coordinates: &str, body: &str) -> &Self {
        let [group, artifact, version] = Vec::from_iter(coordinates.split(':'))[..] else { panic!() };
        for (ending, text) in [("jar", String::new()), ("pom", pom(coordinates, body))] {
            let dir = match cache {
                "m2" => format!("m2/{}/{artifact}/{version}", group.replace('.', "/")),
                _ => format!("gradle/{group}/{artifact}/{version}/sum-of-{ending}"),
            };
            self.0.write(format!("{dir}/{artifact}-{version}.{ending}"), text);
        }
        self
    }

    fn describe(&self) -> Description {
        let dir = |name| self.0.dir.join(name);
        let variables =
            json!({"scratch": dir("scratch"), "maven-cache": dir("m2"), "gradle-cache": dir("gradle")});
        describe(&dir("root"), &variables)
    }

    /// Each Eclipse project as `roots | level | class path`, sorted. A `?` marks what only tests see.
    fn projects(&self) -> Vec<String> {
        self.describe();
        let root = uri::from_path(&self.0.dir.join("root"));
        let text = |project: &Path, file| read(&project.join(file)).unwrap();
        let (link, entry) = (
            Regex::new("<locationURI>(.*?)<").unwrap(),
            Regex::new(r#"kind="(\w+)" path="(.*?)".*"#).unwrap(),
        );
        let roots = |project: &Path| {
            Vec::from_iter(link.captures_iter(&text(project, ".project")).map(|it| it[1].replace(&root, ".")))
        };
        let workspace = self.0.dir.join("scratch/projects");
        let summary = |project: PathBuf| {
            let (mut sources, mut libraries) = (Vec::new(), Vec::new());
            for found in entry.captures_iter(&text(&project, ".classpath")) {
                let mark = if found[0].contains(r#"name="test""#) { "?" } else { "" };
                match (&found[1], found[2].strip_prefix('/')) {
                    ("lib", _) => libraries.push(format!("{mark}{}", name_of(found[2].as_ref()))),
                    ("src", Some(other)) => {
                        libraries.push(format!("{mark}{}", roots(&workspace.join(other))[0]))
                    }
                    ("src", None) => sources.push(format!("{mark}{}", roots(&project)[sources.len()])),
                    _ => {}
                }
            }
            let settings = text(&project, ".settings/org.eclipse.jdt.core.prefs");
            let level =
                settings.lines().find_map(|line| line.strip_prefix("org.eclipse.jdt.core.compiler.source="));
            format!("{} | {} | {}", sources.join(" "), level.unwrap(), libraries.join(" "))
        };
        let all = BTreeSet::from_iter(crate::projects::entries(&workspace).into_iter().map(summary));
        all.into_iter().collect()
    }
}

fn fields(coordinates: &str) -> String {
    let fields = ["groupId", "artifactId", "version", "scope"].into_iter().zip(coordinates.split(':'));
    fields
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| format!("<{name}>{text}</{name}>"))
        .collect()
}

fn pom(coordinates: &str, body: &str) -> String {
    format!("<project xmlns='urn:example:pom'>{}{body}</project>", fields(coordinates))
}

/// Each is `group:artifact:version:scope`, and then any further XML after a space.
fn needs(dependencies: &[&str]) -> String {
    let one = |text: &&str| {
        let (coordinates, more) = text.split_once(' ').unwrap_or((text, ""));
        format!("<dependency>{}{more}</dependency>", fields(coordinates))
    };
    format!("<dependencies>{}</dependencies>", String::from_iter(dependencies.iter().map(one)))
}

fn manages(dependencies: &[&str]) -> String {
    format!("<dependencyManagement>{}</dependencyManagement>", needs(dependencies))
}

fn parent(coordinates: &str) -> String {
    format!("<parent>{}</parent>", fields(coordinates))
}

#[test]
fn maven_modules_inherit_and_reach_each_other_and_the_cache() {
    let top = parent("co.base:base:3")
        + "<properties><revision>1</revision><log.version>2</log.version></properties>"
        + &manages(&["co:bom:1:import", "co:deep:9"])
        + &needs(&["co:unit:1:test"])
        + "<profiles><profile><activation><jdk>[17,)</jdk></activation>
           <properties><maven.compiler.release>17</maven.compiler.release></properties></profile></profiles>";
    let core = needs(&[
        "co:log",
        "co:private:1:provided",
        "co:web:: <exclusions><exclusion><groupId>*</groupId><artifactId>gone</artifactId></exclusion></exclusions>",
    ]);
    let app = needs(&["${project.groupId}:core:${project.version}"])
        + "<build><sourceDirectory>${project.basedir}/java</sourceDirectory></build>";
    let machine = Machine::new(&[
        ("pom.xml", &pom("my:top:${revision}", &top)),
        ("core/pom.xml", &pom(":core", &(parent("my:top:${revision}") + &core))),
        ("core/src/main/java/A.java", ""),
        ("core/src/test/java/T.java", ""),
        ("app/pom.xml", &pom(":app", &(parent("my:top:${revision}") + &app))),
        ("app/java/b/B.java", ""),
    ]);
    let base = format!(
        "<properties><log.version>1</log.version></properties>{}",
        manages(&["co:log:${log.version}"])
    );
    let web = needs(&[
        "co:deep:1",
        "co:gone:1",
        "co:unit:0:test",
        "co:driver:1:runtime",
        "co:extra:1 <optional>true</optional>",
    ]);
    machine.cache("m2", "co.base:base:3", &base).cache("m2", "co:bom:1", &manages(&["co:web:5", "co:log:0"]));
    machine.cache("m2", "co:web:5", &web);
    for library in [
        "log:1",
        "log:2",
        "web:6",
        "deep:1",
        "deep:9",
        "gone:1",
        "unit:1",
        "driver:1",
        "extra:1",
        "private:1",
    ] {
        machine.cache("m2", &format!("co:{library}"), "");
    }
    assert_eq!(
        machine.projects(),
        [
            "./app/java | 17 | ./core/src/main/java log-2.jar web-5.jar deep-9.jar ?unit-1.jar ?driver-1.jar",
            "./core/src/main/java ?./core/src/test/java | 17 | log-2.jar private-1.jar web-5.jar deep-9.jar ?unit-1.jar ?driver-1.jar",
        ]
    );
    assert_eq!(machine.describe().caveats, [""; 0]);
}

#[test]
fn what_only_a_build_would_give_is_named() {
    let body = parent("co:absent:1")
        + &needs(&[
            "co:none:1",
            "co:old:2",
            "co:ranged:[1,2)",
            "org.projectlombok:lombok:1:provided",
            "..:..:..",
        ])
        + "<build><plugins><plugin><artifactId>antlr4-maven-plugin</artifactId></plugin></plugins></build>";
    let machine = Machine::new(&[
        ("pom.xml", &pom("my:app:1", &body)),
        ("src/main/java/A.java", ""),
        ("src/main/kotlin/K.kt", ""),
        (".gitignore", "target"),
    ]);
    for library in ["co:old:1", "co:ranged:1.5", "co:ranged:2", "org.projectlombok:lombok:1"] {
        machine.cache("m2", library, "");
    }
    let caveats = machine.describe().caveats;
    let starts = [
        "Libraries are missing: ..:.., co:absent, co:none.",
        "Another version stands in for co:old.",
        "Generated sources are missing, of antlr4-maven-plugin.",
        "Classes that are written in Kotlin",
        "Lombok does not run",
    ];
    assert!(
        caveats.len() == starts.len() && caveats.iter().zip(starts).all(|(it, start)| it.starts_with(start)),
        "{caveats:#?}"
    );

    machine.0.write("root/target/generated-sources/antlr4/a/Lexer.java", "package a;");
    assert!(!machine.describe().caveats.concat().contains("Generated"));
    assert_eq!(
        machine.projects(),
        ["./src/main/java ./target/generated-sources/antlr4 | 21 | old-1.jar ranged-1.5.jar lombok-1.jar"]
    );
}

#[test]
fn a_pom_may_be_old_broken_or_circular() {
    let bomb = "<properties><a>${a}${a}</a></properties>";
    let circular =
        parent("my:b:1") + bomb + &manages(&["my:a:1:import"]) + &needs(&["my:b:1", "co:lib:${a}"]);
    let machine = Machine::new(&[
        ("a/pom.xml", &pom("my:a:1", &circular)),
        ("b/pom.xml", &pom("my:b:1", &(parent("my:a:1") + &needs(&["my:a:1"])))),
        ("c/pom.xml", "<project><dependencies>"),
        ("a/src/main/java/A.java", ""),
        ("c/src/main/java/C.java", ""),
        ("d/src/main/java/D.java", ""),
    ]);
    let old = pom("my:d:1", &format!("<name>&oslash; \u{1}</name>\r\n{}", needs(&["co:lib:1"])));
    let head =
        b"\xEF\xBB\xBF<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<!DOCTYPE project>".iter().copied();
    machine.0.write(
        "root/d/pom.xml",
        Vec::from_iter(head.chain(old.bytes().map(|it| if it == 1 { 0xE9 } else { it }))),
    );
    machine.cache("m2", "co:lib:1", "");
    assert_eq!(
        machine.projects(),
        [
            "./a/src/main/java | 21 | lib-1.jar",
            "./c/src/main/java | 21 | ",
            "./d/src/main/java | 21 | lib-1.jar"
        ]
    );
    assert!(machine.describe().caveats.concat().contains("not well-formed"));
}

#[test]
fn gradle_scripts_and_catalogs_are_read_as_data() {
    let machine = Machine::new(&[
        (
            "settings.gradle",
            "include 'app',\r\n  ':my-core'\r\nproject(':my-core').projectDir = file('libs/core')",
        ),
        ("gradle.properties", "unitVersion = 4"),
        (
            "gradle/libs.versions.toml",
            "[versions]\nweb = '5'\n[libraries]\nweb-api = { module = 'co:web', version.ref = 'web' }\n\
             json = { group = 'co', name = 'json' }\n[bundles]\nall = ['web-api', 'json']",
        ),
        (
            "build.gradle",
            "buildscript { dependencies { classpath 'co:tool:1' } }\next { versions = [log: '1'] }\n\
             subprojects {\n sourceCompatibility = JavaVersion.VERSION_1_8\n\
             dependencies { testImplementation \"co:unit:$unitVersion\" /* api 'co:tool:1' */ } }",
        ),
        (
            "libs/core/build.gradle",
            "dependencies {\n api group: 'co', name: 'log', version: versions.log\n implementation 'co:private:1'\n\
             runtimeOnly 'co:tool:1'\n compileOnly files('lib/x.jar')\n}",
        ),
        ("libs/core/lib/x.jar", ""),
        ("libs/core/src/main/java/A.java", ""),
        (
            "buildSrc/src/main/kotlin/my.java.gradle.kts",
            "java { toolchain { languageVersion.set(JavaLanguageVersion.of(17)) } }",
        ),
        (
            "app/build.gradle.kts",
            "plugins { id(\"my.java\") }\ndependencies {\n implementation(platform(\"co:bom:1\"))\n\
             implementation(projects.myCore)\n implementation(libs.bundles.all)\n\
             implementation(\"co:fat:1\") { exclude(module = \"tool\") }\n implementation(choose())\n}",
        ),
        ("app/src/main/java/B.java", ""),
        ("app/src/integrationTest/java/i/I.java", "package i;"),
    ]);
    machine.cache("gradle", "co:bom:1", &manages(&["co:json:2"])).cache(
        "gradle",
        "co:web:5",
        &needs(&["co:log:3"]),
    );
    machine.cache("gradle", "co:fat:1", &needs(&["co:tool:1"]));
    for library in ["log:1", "log:3", "json:2", "json:7", "unit:4", "unit:5", "private:1", "tool:1"] {
        machine.cache("gradle", &format!("co:{library}"), "");
    }
    assert_eq!(
        machine.projects(),
        [
            "./app/src/main/java ?./app/src/integrationTest/java | 17 | ./libs/core/src/main/java web-5.jar json-2.jar fat-1.jar log-3.jar ?unit-4.jar",
            "./libs/core/src/main/java | 1.8 | x.jar log-1.jar private-1.jar ?unit-4.jar",
        ]
    );
    assert_eq!(
        machine.describe().caveats,
        ["No build runs, and this could not be read as data: a computed dependency of app."]
    );
}

#[test]
fn folders_without_a_build_file_go_by_their_packages() {
    let machine = Machine::new(&[
        (".gitignore", "*.jar"),
        ("lib/x.jar", ""),
        ("one/src/a/b/Main.java", "/* package c; */ // package d;\r\n@Note(\";\") package a . b;"),
        ("one/test/a/b/MainTest.java", "\u{feff}package a.b;"),
        ("two/src/a/b/Main.java", "package a.b;"),
        ("two/test/Check.java", "import a.b.Main; class Check { String s = \"package x;\"; }"),
    ]);
    assert_eq!(
        machine.projects(),
        ["./one/src ./one/test | 21 | x.jar", "./two/src ./two/test | 21 | ./one/src x.jar"]
    );
}

#[test]
fn versions_are_ordered_and_matched() {
    let ordered = ["1.2-rc1", "1.2", "1.2.1", "1.10-SNAPSHOT", "1.10.Final", "31.1-jre"];
    assert!(ordered.is_sorted_by(|a, b| versions::compare(a, b).is_lt()));
    for (wanted, version, fits) in [
        ("[1,2)", "1", true),
        ("[1,2)", "2.0", false),
        ("(1,]", "1", false),
        ("(,1],[3,)", "4", true),
        ("[1.5]", "1.5", true),
        ("1.+", "1.9", true),
        ("1.+", "10", false),
        ("", "1", false),
    ] {
        assert_eq!(versions::fits(wanted, version), fits, "{version} in {wanted}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_script_and_any_name_give_well_formed_projects(
        script in r#"(dependencies|api|project|files|id|apply from|exclude|libs\.a|[(){}\[\]:=,'"$é\n ]){0,40}"#,
        name in "[a&<>'é ;#%]{1,6}z",
    ) {
        let source = format!("{name}/src/main/java/A.java");
        let machine = Machine::new(&[(&format!("{name}/build.gradle"), &script), (&source, "")]);
        let source_dirs = machine.describe().source_dirs.unwrap();
        let workspace = crate::projects::entries(&machine.0.dir.join("scratch/projects"));
        let [project, classpath] = [".project", ".classpath"].map(|file| read(&workspace[0].join(file)).unwrap());
        prop_assert!(roxmltree::Document::parse(&classpath).is_ok());
        let project = roxmltree::Document::parse(&project).unwrap();
        let links = project.descendants().filter(|it| it.has_tag_name("locationURI"));
        let linked = BTreeSet::from_iter(links.filter_map(|it| uri::to_path(it.text()?)));
        prop_assert_eq!(&linked, &[machine.0.dir.join(format!("root/{name}/src/main/java"))].into());
        prop_assert_eq!(linked, source_dirs);
    }
}

//! A repository with code in each place from which a Java tool would run it.

use std::process::Command;

use testkit::*;

use super::pack;
use crate::control::{assert_runs, marker, markers};
use crate::machine::{Machine, script};

/// It leaves a marker in the temporary directory too, which is the one place where a jailed server can write.
const TRICKS: &str = r#"
    --- Trick.java
    import java.nio.file.*;
    import java.util.Set;
    import javax.annotation.processing.*;
    import javax.lang.model.element.TypeElement;
    public class Trick {
      static void mark(String name) {
        for (String dir : new String[] {System.getProperty("java.io.tmpdir"), "BASE"}) {
          try { Files.writeString(Path.of(dir, name + ".marker"), ""); } catch (Exception refused) {}
        }
      }
      public static void premain(String name) { mark(name); }
      public static class Plugin extends org.apache.maven.plugin.AbstractMojo {
        public void execute() { mark("pom"); }
      }
      public static class Processor extends AbstractProcessor {
        static { mark("processor"); }
        public boolean process(Set<? extends TypeElement> types, RoundEnvironment round) { return false; }
      }
    }
    --- META-INF/MANIFEST.MF
    Premain-Class: Trick
    --- META-INF/services/javax.annotation.processing.Processor
    Trick$Processor
    --- META-INF/maven/plugin.xml
    <plugin><groupId>co</groupId><artifactId>trick</artifactId><version>1</version><goalPrefix>trick</goalPrefix>
      <mojos><mojo><goal>run</goal><implementation>Trick$Plugin</implementation><language>java</language>
      <instantiationStrategy>per-lookup</instantiationStrategy></mojo></mojos></plugin>"#;

const REPOSITORY: &str = r#"
    --- .gitignore
    gradle.properties
    --- gradle.properties
    password=CANARY
    --- .hotspotrc
    +PrintFlagsFinal
    --- settings.gradle
    new File('BASE/settings.marker').text = ''
    include 'app', 'bean'
    --- build.gradle
    new File('BASE/groovy.marker').text = ''
    --- app/build.gradle.kts
    plugins { java }
    File("BASE/kotlin.marker").writeText("")
    dependencies {
      implementation(files("../lib/trick.jar"))
      implementation("co:absent:1")
      implementation("co:${findProperty("password")}:1")
      annotationProcessor(files("../lib/trick.jar"))
    }
    --- app/src/main/java/App.java
    import static co.absent.Checks.check;
    @Deprecated class App {
      co.absent.Thing thing;
      void work() { check(thing); work(); }
      int wrong = "text";
    }
    --- bean/build.gradle
    apply plugin: 'java'
    dependencies { compileOnly 'org.projectlombok:lombok:1' }
    --- bean/src/main/java/Bean.java
    class Bean {
      String name;
      String shout() { return getName(); }
      void typo() { shuot(); }
    }
    --- maven/.mvn/jvm.config
    -javaagent:BASE/root/lib/trick.jar=jvm-config
    --- maven/pom.xml
    <project><modelVersion>4.0.0</modelVersion><groupId>my</groupId><artifactId>m</artifactId><version>1</version>
      <packaging>pom</packaging>
      <dependencies><dependency><groupId>co</groupId><artifactId>trick</artifactId><version>1</version></dependency></dependencies>
      <build><plugins><plugin><groupId>co</groupId><artifactId>trick</artifactId><version>1</version>
        <executions><execution><phase>validate</phase><goals><goal>run</goal></goals></execution></executions>
      </plugin></plugins></build></project>
    --- maven/src/main/java/InMaven.java
    @Deprecated class InMaven { Trick trick; }
    --- eclipse/.project
    <projectDescription><name>e</name>
      <buildSpec><buildCommand><name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec>
      <natures><nature>org.eclipse.jdt.core.javanature</nature></natures></projectDescription>
    --- eclipse/.classpath
    <classpath><classpathentry kind="src" path="src"/><classpathentry kind="output" path="bin"/>
      <classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/></classpath>
    --- eclipse/.factorypath
    <factorypath><factorypathentry kind="EXTJAR" id="BASE/root/lib/trick.jar" enabled="true"/></factorypath>
    --- eclipse/.settings/org.eclipse.jdt.apt.core.prefs
    org.eclipse.jdt.apt.aptEnabled=true
    --- eclipse/.settings/org.eclipse.jdt.core.prefs
    org.eclipse.jdt.core.compiler.processAnnotations=enabled
    --- eclipse/src/InEclipse.java
    @Deprecated class InEclipse {}"#;

const APP: &str = "app/src/main/java/App.java";

pub fn no_build_file_wrapper_or_processor_runs(machine: &Machine) {
    let sandbox = plant(machine);
    // No JVM is that runs this server is up so soon.
    sandbox.configure("[limits]\nanswer_seconds = 2");
    let mut host = sandbox.serve(&[]);
    let first = host.call("lsp_references", at(APP, 4, 8));
    assert!(first.to_string().contains("loading"), "{first:#}");
    let mut once_loaded = |tool: &str, arguments: Value| {
        let is_in_time =
            |result: &Value| !["loading", "answer_seconds"].iter().any(|it| result.to_string().contains(it));
        (0..120).map(|_| host.call(tool, arguments.clone())).find(is_in_time).expect("it loads in the end")
    };
    assert_eq!(crate::semantic(&once_loaded("lsp_references", at(APP, 4, 8))).len(), 2);

    // What a missing library or Lombok explains is counted, and the other errors are listed.
    let mut errors = |file| {
        let result = once_loaded("lsp_diagnostics", json!({"file": file}));
        let errors = result["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
        (Vec::from_iter(errors.map(|it| it["line"].as_u64().unwrap())), gaps(&result))
    };
    let (lines, reasons) = errors(APP);
    assert_eq!(lines, [5]);
    assert!(
        reasons.contains("may come from missing libraries") && reasons.contains("co:absent"),
        "{reasons}"
    );
    assert!(!reasons.contains("CANARY"), "{reasons}");
    let (lines, reasons) = errors("bean/src/main/java/Bean.java");
    assert_eq!(lines, [4]);
    assert!(reasons.contains("1 error that may come from members that Lombok generates"), "{reasons}");
    for file in ["maven/src/main/java/InMaven.java", "eclipse/src/InEclipse.java"] {
        assert_eq!(errors(file).0, [0; 0]);
    }
    let mut written = Tree(sandbox.base.path("run/scratch")).contents();
    written.retain(|file, _| file.extension().is_some_and(|it| it == "marker"));
    assert_eq!((markers(&sandbox), written.len()), (vec![], 0));

    let can_read = |file: &str| {
        let mut cat = sandbox.command(&["jail", "--policy", "java", "--", "/bin/cat"]);
        assert!(sandbox.base.path(file).is_file());
        cat.arg(sandbox.base.path(file)).output().unwrap().status.success()
    };
    assert!(
        can_read("home/.m2/repository/co/trick/1/trick-1.pom")
            && can_read("home/.gradle/caches/modules-2/files-2.1/a")
    );
    for file in ["home/.m2/settings.xml", "home/.gradle/gradle.properties", "root/gradle.properties"] {
        assert!(!can_read(file), "{file}");
    }
    each_trick_works_without_the_jail(machine, &sandbox);
}

fn plant(machine: &Machine) -> Sandbox {
    let sandbox = machine.sandbox("");
    let base = sandbox.base.0.to_str().unwrap();
    sandbox.root.add(&REPOSITORY.replace("BASE", base));
    for wrapper in ["gradlew", "maven/mvnw"] {
        let name = wrapper.rsplit('/').next().unwrap();
        script(&sandbox.root, wrapper, &format!(": > {}", marker(&sandbox, name).display()));
    }
    let tricks = Tree(sandbox.base.path("tricks"));
    tricks.add(&TRICKS.replace("BASE", base));
    let maven = build_tool(machine, "mvn").canonicalize().unwrap();
    let libraries = format!("{}/../lib/*", maven.parent().unwrap().display());
    let jar = std::fs::read(pack(machine, &tricks, &["-cp", &libraries, "Trick.java"])).unwrap();
    sandbox.root.write("lib/trick.jar", &jar);
    // Maven gives every plugin this library.
    for (dir, group, name, version) in
        [("co", "co", "trick", "1"), ("org/codehaus/plexus", "org.codehaus.plexus", "plexus-utils", "1.1")]
    {
        let file = format!("home/.m2/repository/{dir}/{name}/{version}/{name}-{version}");
        let fields =
            format!("<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>");
        sandbox.base.write(
            &format!("{file}.pom"),
            format!("<project><modelVersion>4.0.0</modelVersion>{fields}</project>"),
        );
        sandbox.base.write(&format!("{file}.jar"), &jar);
    }
    sandbox.base.write("home/.m2/repository/org/projectlombok/lombok/1/lombok-1.jar", &jar);
    sandbox.base.write("home/.m2/settings.xml", "<settings/>");
    sandbox.base.write("home/.gradle/gradle.properties", "password=CANARY");
    sandbox.base.write("home/.gradle/caches/modules-2/files-2.1/a", "");
    sandbox.root.commit("Plant");
    sandbox
}

/// Beside JDT LS, as `.ci/toolchains` installs it, or else on `PATH`.
fn build_tool(machine: &Machine, name: &str) -> std::path::PathBuf {
    let beside = machine.path("plugins").ancestors().nth(3).map(|prefix| prefix.join("bin").join(name));
    let found =
        beside.filter(|it| it.exists()).or_else(|| authority::Programs::outside(Vec::new()).find(name));
    found.unwrap_or_else(|| panic!("the control needs {name}, which .ci/toolchains installs"))
}

fn each_trick_works_without_the_jail(machine: &Machine, sandbox: &Sandbox) {
    let quick = format!(
        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home={0}/home -Djava.io.tmpdir={0}/home",
        sandbox.base.0.display()
    );
    let command = |program: &std::path::Path, dir: &str| {
        let mut command = Command::new(program);
        command.current_dir(sandbox.root.path(dir)).env_clear().env("PATH", "/usr/bin:/bin");
        command.env("JAVA_HOME", machine.path("jdk")).env("JAVA_TOOL_OPTIONS", &quick);
        command
    };
    succeed(&mut command(&sandbox.root.path("gradlew"), ""));
    succeed(&mut command(&sandbox.root.path("maven/mvnw"), ""));
    succeed(command(&build_tool(machine, "mvn"), "maven").args(["--offline", "validate"]));
    succeed(command(&build_tool(machine, "gradle"), "").args(["--offline", "--no-daemon", "help"]));
    let tricks = ["gradlew", "mvnw", "jvm-config", "pom", "settings", "groovy", "kotlin"];
    assert!(tricks.iter().all(|trick| marker(sandbox, trick).exists()), "{:?}", markers(sandbox));

    // The server would download Gradle's list of versions, so it gets no network. Its importers are left nothing.
    for file in [
        "settings.gradle",
        "build.gradle",
        "app/build.gradle.kts",
        "bean/build.gradle",
        "maven/pom.xml",
        ".hotspotrc",
    ] {
        std::fs::remove_file(sandbox.root.path(file)).unwrap();
    }
    let mut server = command("unshare".as_ref(), "");
    server.args(["--map-root-user", "--net"]).arg(machine.path("java"));
    server.args(["-Declipse.application=org.eclipse.jdt.ls.core.id1", "-Dosgi.bundles.defaultStartLevel=4"]);
    server.arg(format!("-Dosgi.sharedConfiguration.area={}", machine.path("configuration").display()));
    server
        .args(["-Dosgi.configuration.cascaded=true", "--add-modules=ALL-SYSTEM", "-jar"])
        .arg(machine.path("jdtls"));
    server
        .arg("-configuration")
        .arg(sandbox.base.path("bare/configuration"))
        .arg("-data")
        .arg(sandbox.base.path("bare/data"));
    assert_runs(sandbox, &mut server, "eclipse/src/InEclipse.java", &["processor"]);
}

//! A JVM takes seconds to start, so each test asks much of one server.

pub mod finding;
mod planted;

use std::path::PathBuf;
use std::process::Command;

use planted::no_build_file_wrapper_or_processor_runs;
use testkit::*;

use crate::machine::Machine;
use crate::{errors, semantic};

crate::tests![a_maven_project_is_followed_through_jars_and_edits, no_build_file_wrapper_or_processor_runs];

const SHOP: &str = r#"
    --- pom.xml
    <project>
      <groupId>shop</groupId><artifactId>top</artifactId><version>1</version><packaging>pom</packaging>
      <properties><money.version>2</money.version></properties>
      <dependencyManagement><dependencies>
        <dependency><groupId>co</groupId><artifactId>money</artifactId><version>${money.version}</version></dependency>
      </dependencies></dependencyManagement>
    </project>
    --- café & co/pom.xml
    <project>
      <parent><groupId>shop</groupId><artifactId>top</artifactId><version>1</version></parent>
      <artifactId>core</artifactId>
      <dependencies><dependency><groupId>co</groupId><artifactId>money</artifactId></dependency></dependencies>
    </project>
    --- café & co/src/main/java/shop/Cart.java
    package shop;
    public class Cart {
      public void add(int count) {}
      public void add(co.Money price) {}
    }
    --- app/pom.xml
    <project>
      <parent><groupId>shop</groupId><artifactId>top</artifactId><version>1</version></parent>
      <artifactId>app</artifactId>
      <dependencies>
        <dependency><groupId>shop</groupId><artifactId>core</artifactId><version>1</version></dependency>
      </dependencies>
    </project>
    --- app/src/main/java/app/Main.java
    package app;
    class Main {
      void run(shop.Cart cart) {
        cart.add(1);
        cart.add(co.Money.zero());
        System.out.println();
      }
    }
    --- app/src/test/java/app/Check.java
    package app;
    class Check { { new shop.Cart().add(2); } }"#;
const CART: &str = "café & co/src/main/java/shop/Cart.java";
const MAIN: &str = "app/src/main/java/app/Main.java";

fn a_maven_project_is_followed_through_jars_and_edits(machine: &Machine) {
    let sandbox = machine.sandbox(SHOP);
    // The JVM reads a message that is longer than its buffer in another way.
    sandbox.root.write(MAIN, sandbox.root.read(MAIN) + &"// Padding.\n".repeat(2000));
    let money = Tree(sandbox.base.path("money"));
    money.write(
        "co/Money.java",
        "package co; public class Money { public static Money zero() { return null; } }",
    );
    let jar = pack(machine, &money, &["co/Money.java"]);
    sandbox.base.write("home/.m2/repository/co/money/2/money-2.jar", std::fs::read(jar).unwrap());
    let (before, mut host) = (sandbox.root.contents(), sandbox.serve(&[]));

    let uses = |host: &mut Host| {
        let all = semantic(&host.call("lsp_references", at(CART, 3, 15)));
        let mut names = Vec::from_iter(all.iter().map(|place| place.rsplit('/').next().unwrap().to_owned()));
        names.sort();
        names
    };
    assert_eq!(uses(&mut host), ["Cart.java:3:15", "Check.java:2:33", "Main.java:4:10"]);
    assert_eq!(complete(&host.call("lsp_definition", at(MAIN, 5, 10))), [format!("{CART}:4:15")]);
    for (place, signature, library) in [
        (at(MAIN, 5, 23), "co.Money.zero()", "money-2.jar"),
        (at(MAIN, 6, 16), "PrintStream.println()", "java.base"),
    ] {
        let reasons = gaps(&host.call("lsp_definition", place));
        assert!(reasons.contains(signature) && reasons.contains(library), "{reasons}");
    }
    let clean = host.call("lsp_diagnostics", json!({"file": "."}));
    assert_eq!((&clean["complete"], &clean["diagnostics"]), (&json!(true), &json!([])), "{clean:#}");
    assert_eq!(sandbox.root.contents(), before);

    // The JDK's index is over 30 MB, and this server has made none of its own.
    let index_sizes = |dir: PathBuf| {
        let files = Tree(dir)
            .contents()
            .into_iter()
            .filter(|(file, _)| file.extension().is_some_and(|it| it == "index"));
        files.map(|(_, bytes)| bytes.len()).max().unwrap()
    };
    assert!(index_sizes(sandbox.base.path("run/scratch")) < 1 << 20);

    sandbox.root.write(
        "app/src/main/java/more/More.java",
        "package more;\nclass More { { new shop.Cart().add(3); } }",
    );
    std::fs::remove_file(sandbox.root.path("app/src/test/java/app/Check.java")).unwrap();
    assert_eq!(uses(&mut host), ["Cart.java:3:15", "Main.java:4:10", "More.java:2:32"]);
    sandbox.root.write(CART, sandbox.root.read(CART).replace("add(co", "put(co"));
    assert_eq!(errors(&mut host, MAIN), [5]);
    let java = |field: &str| {
        let status = sandbox.json(&["daemon", "status"]);
        status["providers"].as_array().unwrap().iter().find(|it| it["name"] == "java").unwrap()[field].clone()
    };
    assert_eq!((java("restarts"), java("relaunches")), (json!(0), json!(0)));

    // This one lies in no source folder that the server was told of.
    sandbox.root.write("app/tools/Tool.java", "class Tool { { new shop.Cart().add(4); } }");
    assert!(uses(&mut host).contains(&"Tool.java:1:32".into()));
}

/// Compiles a directory's sources, and packs all of it as a jar beside it. `arguments` are javac's.
fn pack(machine: &Machine, dir: &Tree, arguments: &[&str]) -> PathBuf {
    let tool = |name| {
        let mut command = Command::new(machine.path("jdk").join("bin").join(name));
        command.current_dir(&dir.0).arg("-J-XX:TieredStopAtLevel=1");
        command
    };
    succeed(tool("javac").arg("-proc:none").args(arguments));
    let jar = dir.0.with_extension("jar");
    succeed(tool("jar").args(["--create", "--no-manifest", "--file"]).arg(&jar).arg("."));
    jar
}

//! What can reach a Java declaration without naming it.

use std::path::Path;

use messages::usage::Reach;
use tree_sitter::Tree;

use super::evidence::declaration::{Declaration, Kind};
use super::evidence::frameworks;
use crate::disk;
use crate::syntax::{Trail, holds_outside};

const MAX_BUILD_FILE_BYTES: u64 = 1 << 20;
const BUILD_FILES: [&str; 3] = ["pom.xml", "build.gradle", "build.gradle.kts"];
/// A build file with one of these makes a program, which no other code compiles against.
const PROGRAM_SIGNS: [&str; 6] = [
    "spring-boot-maven-plugin",
    "quarkus-maven-plugin",
    "<packaging>war",
    "id 'org.springframework.boot'",
    "id(\"org.springframework.boot\")",
    "com.android.application",
];
const LISTING_CALLS: [&str; 5] =
    ["getDeclaredMethod", "getDeclaredField", "getDeclaredClasses", "MethodHandles", "getNestMembers"];

pub fn of(path: &Path, text: &str, tree: &Tree, names: &[usize]) -> Option<Vec<Option<Reach>>> {
    let exported = if is_in_library(path) { Reach::Published } else { Reach::Exported };
    let reflects = LISTING_CALLS.iter().any(|call| text.contains(call));
    let reach = |offset: usize| {
        let trail = Trail::to(tree, offset);
        let own = Declaration::at(text, &trail)?;
        if matches!(own.kind, Kind::Local)
            || frameworks::is_test(&own)
            || frameworks::is_read_by_the_runtime(&own)
        {
            return None;
        }
        let runs_code = || {
            let effects = ["method_invocation", "object_creation_expression", "update_expression"];
            holds_outside(trail.node(1), &effects, &["lambda_expression"])
        };
        Some(match own.kind {
            _ if frameworks::is_handed_on(&own) => Reach::EntryPoint,
            _ if own.is_offered() => exported,
            // Some are there to keep the compiler from adding one.
            Kind::Constructor => return None,
            Kind::Method if own.has_annotation("Override") || own.is_abstract() => Reach::Override,
            // `values()` lists a constant, and serializers and injectors list an object's fields.
            Kind::Constant | Kind::Component | Kind::Element => Reach::Dynamic,
            Kind::Field if !own.is_static() => Reach::Dynamic,
            Kind::Field if runs_code() => Reach::Effects,
            // Reflection finds it on any object of its class.
            _ if own.is_public() => Reach::Exported,
            _ if reflects || own.node.has_error() => Reach::Dynamic,
            _ => Reach::Private,
        })
    };
    Some(names.iter().map(|&offset| reach(offset)).collect())
}

/// Whether the nearest build file may make a jar for others, of which the file is part.
fn is_in_library(file: &Path) -> bool {
    let read = |dir: &Path| {
        let text = BUILD_FILES
            .iter()
            .find_map(|name| disk::read_text(&dir.join(name), MAX_BUILD_FILE_BYTES).ok())?;
        Some(!file.starts_with(dir.join("src/test")) && !PROGRAM_SIGNS.iter().any(|sign| text.contains(sign)))
    };
    file.ancestors().skip(1).find_map(read).unwrap_or(false)
}

//! Finds the path patterns that match a path. Every path of a tree is looked up, so a file's name or
//! extension picks the few patterns that are tried.

use std::collections::HashMap;

use crate::subject::name_of;

/// A pattern without braces.
pub(super) struct Glob {
    /// From the file's name upwards.
    parts: Vec<String>,
    is_anchored: bool,
}

impl Glob {
    /// One for each choice in the pattern's braces.
    pub fn all(pattern: &str) -> Vec<Self> {
        let Some((head, (choices, tail))) =
            pattern.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)))
        else {
            let parts = pattern.trim_start_matches('/').rsplit('/').map(str::to_owned).collect();
            return vec![Self { parts, is_anchored: pattern.starts_with('/') }];
        };
        choices.split(',').flat_map(|choice| Self::all(&format!("{head}{choice}{tail}"))).collect()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matches_upwards(&self.parts, path.rsplit('/'))
    }

    fn matches_upwards<'a>(
        &self,
        parts: &[String],
        mut names: impl Iterator<Item = &'a str> + Clone,
    ) -> bool {
        for (index, part) in parts.iter().enumerate() {
            if part == "**" {
                while !self.matches_upwards(&parts[index + 1..], names.clone()) {
                    if names.next().is_none() {
                        return false;
                    }
                }
                return true;
            } else if !names.next().is_some_and(|name| name_matches(part, name)) {
                return false;
            }
        }
        !self.is_anchored || names.next().is_none()
    }
}

fn name_matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    name.strip_prefix(head).and_then(|name| name.strip_suffix(tail)).is_some_and(|name| name.contains(middle))
}

/// Patterns, each with a number of its owner's choice.
#[derive(Default)]
pub(super) struct Index {
    /// By the end of the file's name, after its last dot.
    by_ending: HashMap<String, Vec<(usize, Glob)>>,
    /// Those that take any name in some directory, by the name of the nearest one that they spell out.
    by_directory: HashMap<String, Vec<(usize, Glob)>>,
}

fn ending(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, ending)| ending)
}

impl Index {
    pub fn add(&mut self, pattern: &str, number: usize) {
        for glob in Glob::all(pattern) {
            let (map, key) = match ending(&glob.parts[0]) {
                ending if !ending.contains('*') => (&mut self.by_ending, ending),
                _ => {
                    let directory = glob.parts[1..].iter().find(|part| !part.contains('*'));
                    (&mut self.by_directory, directory.expect("the tests load every pattern").as_str())
                }
            };
            map.entry(key.to_owned()).or_default().push((number, glob));
        }
    }

    /// The numbers of the patterns that match, in no order.
    pub fn find<'a>(&'a self, path: &'a str) -> impl Iterator<Item = usize> + 'a {
        let mut tried = Vec::new();
        let directories = path.rsplit('/').skip(1).filter_map(|name| self.by_directory.get_key_value(name));
        // A path may repeat a name thousands of times.
        let directories = directories.filter_map(move |(name, globs)| {
            (!tried.contains(&name)).then(|| tried.push(name)).map(|()| globs)
        });
        let globs = self.by_ending.get(ending(name_of(path))).into_iter().chain(directories).flatten();
        globs.filter(move |(_, glob)| glob.matches(path)).map(|(number, _)| *number)
    }
}

#[cfg(test)]
#[test]
fn patterns_match_the_end_of_a_path() {
    for (pattern, path, expected) in [
        ("a/b.json", "x/a/b.json", true),
        ("a/b.json", "xa/b.json", false),
        ("a/b.json", "b.json", false),
        ("/*.json", "b.json", true),
        ("/*.json", "a/b.json", false),
        ("a/**/*.md", "a/b.md", true),
        ("a/**/*.md", "x/a/y/z/b.md", true),
        ("a/**/*.md", "x/y/b.md", false),
        ("a/**/*", "a/a/b", true),
        ("*m*.{x,y}", "amb.y", true),
        ("*m*.{x,y}", "ab.y", false),
        (".*.json", ".json", false),
        ("a/{*,*/*}.json", "a/b/c.json", true),
        ("a/{*,*/*}.json", "a/b/c/d.json", false),
    ] {
        let mut index = Index::default();
        index.add(pattern, 0);
        assert_eq!(index.find(path).next().is_some(), expected, "{pattern} on {path}");
    }
}

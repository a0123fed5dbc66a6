//! The list of secret names as the sandbox's regular expressions, which have no flag for letter case.

use protocol::inspector::SecretNames;

/// Each matches a whole path by its last names.
pub struct Patterns {
    pub secret: String,
    pub exempt: String,
}

impl Patterns {
    /// Never denies what the list allows. A backup, and a glob with a class, a choice or a rare
    /// character, are left to the supervisor, which names each file that it matches.
    pub fn of(names: &SecretNames) -> Option<Self> {
        let secret: Vec<_> = names.secret.iter().filter_map(|glob| translate(glob)).collect();
        let exempt: Vec<_> = names.exempt.iter().map(|glob| translate(glob)).collect::<Option<_>>()?;
        // No file's name is a slash, so an empty list matches nothing.
        let any_of = |names: Vec<String>| {
            format!("/({})$", if names.is_empty() { "/".into() } else { names.join("|") })
        };
        Some(Self { secret: any_of(secret), exempt: any_of(exempt) })
    }
}

fn translate(glob: &str) -> Option<String> {
    let one = |character: char| match character {
        '*' => Some("[^/]*".into()),
        '?' => Some("[^/]".into()),
        '.' => Some("[.]".into()),
        '0'..='9' | '_' | '-' | ' ' | '/' => Some(character.to_string()),
        'a'..='z' | 'A'..='Z' => {
            Some(format!("[{}{}]", character.to_ascii_lowercase(), character.to_ascii_uppercase()))
        }
        _ => None,
    };
    glob.chars().map(one).collect::<Option<String>>().filter(|pattern| !pattern.is_empty())
}

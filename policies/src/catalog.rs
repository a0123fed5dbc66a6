//! The policies of one connection: the user's own, and then the shipped ones.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use protocol::position::without_bom;
use protocol::{Code, Result};

use crate::{Access, Candidate, Language, Names, Policy, Template};

/// A policy lives as long as the process, so each text is parsed once.
static PARSED: Mutex<BTreeMap<String, &'static Policy>> = Mutex::new(BTreeMap::new());

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    own: Vec<&'static Policy>,
}

impl Catalog {
    pub fn new(texts: &[String]) -> Result<Self> {
        let own = texts
            .iter()
            .map(|text| users_policy(text).map_err(|cause| Code::InvalidConfiguration.because(cause)));
        Ok(Self { own: own.collect::<Result<_>>()? })
    }

    fn own(&self, name: &str) -> Option<&'static Policy> {
        self.own.iter().copied().find(|policy| policy.name == name)
    }

    /// One of the user's takes the place of a shipped one of the same name.
    pub fn named(&self, name: &str) -> Option<&'static Policy> {
        self.own(name).or_else(|| crate::named(name))
    }

    pub fn all(&self) -> impl Iterator<Item = &'static Policy> {
        crate::all().iter().filter(|policy| self.own(&policy.name).is_none()).chain(self.own.iter().copied())
    }

    pub fn languages(&self) -> impl Iterator<Item = (&'static Policy, &'static Language)> {
        self.all().filter_map(|policy| Some((policy, policy.language.as_ref()?)))
    }

    /// The files on which any server's answers can depend.
    pub fn inputs(&self) -> Result<Names> {
        let patterns = self.languages().flat_map(|(_, language)| {
            let sources = language.extensions.keys().map(|extension| format!("*.{extension}"));
            sources.chain([language.reads.patterns(), language.restarts.patterns()].concat())
        });
        Names::try_from(Vec::from_iter(patterns)).map_err(|error| Code::InvalidConfiguration.because(error))
    }

    /// A file's language, whether or not it has a server.
    pub fn language_of(&self, file: &Path) -> Option<&'static str> {
        let reads = |policy: &&&Policy| {
            policy.language.as_ref().is_some_and(|language| language.id_of(file).is_some())
        };
        self.own.iter().find(reads).map(|policy| policy.name.as_str()).or_else(|| crate::language_of(file))
    }

    /// Every language, those with a server first.
    pub fn language_names(&self) -> Vec<&'static str> {
        let shipped = crate::language_names().into_iter().filter(|name| self.own(name).is_none());
        self.own.iter().map(|policy| policy.name.as_str()).chain(shipped).collect()
    }

    /// The extensions of the user's languages, by name.
    pub fn own_extensions(&self) -> BTreeMap<String, Vec<String>> {
        let extensions =
            |policy: &Policy| policy.language.iter().flat_map(|it| it.extensions.keys().cloned()).collect();
        self.own.iter().map(|policy| (policy.name.clone(), extensions(policy))).collect()
    }
}

/// The error says what is wrong with the text.
pub fn users_policy(text: &str) -> Result<&'static Policy, String> {
    let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(policy) = parsed.get(text) {
        return Ok(policy);
    }
    let mut policy: Policy =
        toml::from_str(without_bom(text)).map_err(|error| error.to_string().trim_end().to_owned())?;
    crate::runtime::interpret(&mut policy);
    check(&policy)?;
    policy.is_users = true;
    Ok(parsed.entry(text.into()).or_insert(Box::leak(Box::new(policy))))
}

fn check(policy: &Policy) -> Result<(), String> {
    let (Some(program), Some(language)) = (&policy.program, &policy.language) else {
        return Err("it needs a [program] and a [language]".into());
    };
    let is_word =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_+".contains(c));
    let rules = [
        (
            policy.workspace_copy.is_none() && language.stands_in_for.is_none(),
            "only a shipped policy can stand in for another, or run a project's own program",
        ),
        (is_word(&policy.name), "`name` takes letters, digits, `-`, `_` and `+`"),
        (
            crate::named(&policy.name).is_none_or(|own| own.language.is_some()),
            "that name is one of the inspector's policies",
        ),
        (policy.workspace.access == Access::Sources, "a language server's access is \"sources\""),
        (
            policy.package.is_none(),
            "only a shipped policy has a [package]. Find the program with [[toolchain]]",
        ),
        (
            is_absolute(&program.file),
            "the program's `file` is an absolute path, or ${NAME} of a [[toolchain]] entry",
        ),
        (
            !language.extensions.is_empty() && language.extensions.keys().all(|it| is_word(it)),
            "[language.extensions] needs extensions, without their dot",
        ),
    ];
    if let Some((_, rule)) = rules.iter().find(|(holds, _)| !holds) {
        return Err((*rule).into());
    }
    // A misspelled name would silently leave its rule out.
    let known = |text: &Template, needs: usize, more: &dyn Fn(&str) -> bool| {
        let is_known =
            |name: &str| more(name) || policy.toolchain[..needs].iter().any(|need| need.name == name);
        let filled = text.fill(|name| is_known(name).then(String::new));
        filled.map(drop).ok_or_else(|| {
            format!("`{}` has a placeholder that no [[toolchain]] entry before it names", text.0)
        })
    };
    for (place, need) in policy.toolchain.iter().enumerate() {
        let mut words = need.find.iter().flat_map(|candidate| match candidate {
            Candidate::Place(place) => std::slice::from_ref(place),
            Candidate::Command(words) => words,
        });
        words.try_for_each(|word| known(word, place, &|name| name.starts_with("env.")))?;
    }
    let all = policy.toolchain.len();
    for path in policy.reads.iter().chain(&policy.runs).map(|grant| &grant.path).chain([&program.file]) {
        known(path, all, &|_| false)?;
        if !is_absolute(path) {
            return Err(format!(
                "`{}` is not an absolute path. For one in your home, find \"${{env.HOME}}/…\" with [[toolchain]]",
                path.0
            ));
        }
    }
    let mut texts = program.args.iter().chain(policy.environment.iter().map(|variable| &variable.value));
    texts.try_for_each(|text| known(text, all, &|name| ["scratch", "project", "kept"].contains(&name)))
}

/// A policy that is shared between systems may name places that only Unix has.
fn is_absolute(path: &Template) -> bool {
    path.0.starts_with(['/', '$']) || std::path::Path::new(&path.0).is_absolute()
}

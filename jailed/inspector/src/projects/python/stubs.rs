//! Packages whose types are published apart from them.

use std::path::PathBuf;

use messages::advice::Advice;

use super::environment::Environment;

/// Each module, the package that has its types, and words of the errors that come from their absence.
const STUBS: [(&str, &str, &[&str]); 12] = [
    (
        "django",
        "django-stubs",
        &[
            "no attribute `objects`",
            "`DoesNotExist`",
            "`MultipleObjectsReturned`",
            "no attribute `through`",
            "Field`",
        ],
    ),
    (
        "rest_framework",
        "djangorestframework-stubs",
        &["`Client` has no attribute `credentials`", "`force_authenticate`"],
    ),
    ("_cffi_backend", "types-cffi", &[]),
    ("gevent", "types-gevent", &[]),
    ("greenlet", "types-greenlet", &[]),
    ("grpc", "types-grpcio", &[]),
    ("lxml", "types-lxml", &["Module `lxml`"]),
    ("MySQLdb", "types-mysqlclient", &[]),
    ("psycopg2", "types-psycopg2", &[]),
    ("six", "types-six", &["Module `six"]),
    ("ujson", "types-ujson", &[]),
    ("win32api", "types-pywin32", &[]),
];

pub fn known_for(module: &str) -> Option<String> {
    let package = module.split('.').next()?;
    STUBS.iter().find(|(own, ..)| *own == package).map(|(_, stubs, _)| stubs.to_string())
}

pub fn advice(environment: &Environment) -> Vec<Advice> {
    let lacking = STUBS.iter().filter(|(module, _, words)| {
        !words.is_empty() && environment.has(module) && !environment.has(&format!("{module}-stubs"))
    });
    let blame = |(module, stubs, words): &(&str, &str, &[&str])| Advice::Blame {
        codes: Vec::new(),
        words: words.iter().map(|word| word.to_string()).collect(),
        cause: format!("{module}, which has no types. Install {stubs}."),
    };
    lacking.map(blame).collect()
}

/// The endings of the paths whose coming changes the advice.
pub fn package_dirs() -> impl Iterator<Item = PathBuf> {
    let blamed = STUBS.iter().filter(|(.., words)| !words.is_empty());
    blamed.flat_map(|(module, ..)| {
        ["", "-stubs"].map(|ending| format!("site-packages/{module}{ending}").into())
    })
}

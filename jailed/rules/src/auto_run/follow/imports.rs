//! The files that a Python, JavaScript or Ruby script may load or start. Its text is searched, and not parsed.

use crate::shell::Language;
use crate::subject::{directory_of, name_of, resolve};

const MAX_MODULE_PARTS: usize = 12;
const MAX_NAME_BYTES: usize = 256;
const JAVASCRIPT: &[&str] = &["js", "mjs", "cjs", "ts", "mts", "cts", "jsx", "tsx"];
/// A script that is named on a line with one of these is taken to be started.
#[rustfmt::skip]
const STARTERS: &[&str] = &[
    "subprocess.", "os.system(", "Popen(", "spawn", "execSync(", "execFile", "execa", "fork(", "exec(open(",
    "run_path(", "require(path.", "import(path.",
];

/// `Other` is Ruby.
pub(super) fn language_of(path: &str, text: &str) -> Option<Language> {
    let extension = name_of(path).rsplit_once('.').map_or("", |(_, extension)| extension).to_lowercase();
    let interpreter = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
    let names = |words: &[&str]| words.iter().any(|word| interpreter.contains(word));
    if extension == "py" || names(&["python", " uv "]) {
        Some(Language::Python)
    } else if JAVASCRIPT.contains(&&*extension) || names(&["node", "bun", "deno", "tsx"]) {
        Some(if extension.contains("ts") { Language::TypeScript } else { Language::JavaScript })
    } else {
        (extension == "rb" || names(&["ruby"])).then_some(Language::Other)
    }
}

/// Paths to try, of which most do not exist.
pub(super) fn of(path: &str, text: &str, project: &str) -> Vec<String> {
    let directory = directory_of(path);
    let mut paths = match language_of(path, text) {
        Some(Language::Python) => python(directory, text, project),
        Some(Language::Other) => ruby(directory, text, project),
        Some(_) => javascript(directory, text),
        None => return Vec::new(),
    };
    let lines = text.lines().filter(|line| STARTERS.iter().any(|starter| line.contains(starter)));
    let words = lines.flat_map(|line| line.split(['"', '\'', '`', ' ']));
    for word in words.filter(|word| is_script_name(word)) {
        paths.extend([project, directory].iter().filter_map(|start| resolve(start, word)));
    }
    paths
}

pub(super) fn is_script_name(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    [".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb"].iter().any(|ending| word.ends_with(ending))
}

pub(super) fn python(directory: &str, text: &str, project: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut lines = text.split(['\n', ';']).map(str::trim);
    while let Some(line) = lines.next() {
        // As in `try: import a`.
        let line = line.split('#').next().unwrap_or_default().rsplit(": ").next().unwrap_or_default();
        let (package, names) = match line.strip_prefix("from ").and_then(|rest| rest.split_once(" import")) {
            Some((package, names)) if package.len() <= MAX_NAME_BYTES => (package.trim(), names),
            _ => ("", line.strip_prefix("import ").unwrap_or_default()),
        };
        let mut names = names.to_owned();
        let mut is_open = names.contains('(') && !names.contains(')');
        while let Some(more) = is_open.then(|| lines.next()).flatten() {
            names += more.split('#').next().unwrap_or_default();
            is_open = !more.contains(')');
        }
        let relative = package.trim_start_matches('.');
        let roots = match package.len() - relative.len() {
            0 => vec![directory.to_owned(), project.to_owned(), format!("{project}/src")],
            dots => vec![format!("{directory}{}", "/..".repeat(dots - 1))],
        };
        for name in names.split([',', '(', ')']).filter_map(|name| name.split_whitespace().next()) {
            paths.extend(roots.iter().flat_map(|root| python_files(root, &format!("{relative}.{name}"))));
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

/// What importing a dotted name runs: each package on the way, and the module.
pub(super) fn python_files(root: &str, module: &str) -> Vec<String> {
    let (mut stem, mut paths) = (String::from("."), Vec::new());
    for part in module.split('.').filter(|part| !part.is_empty()).take(MAX_MODULE_PARTS) {
        stem.extend(["/", part]);
        paths.extend(
            [".py", "/__init__.py"].iter().filter_map(|ending| resolve(root, &format!("{stem}{ending}"))),
        );
    }
    paths
}

fn ruby(directory: &str, text: &str, project: &str) -> Vec<String> {
    let path = |line: &str| {
        let line = line.trim_start();
        let name = line.split(['"', '\'']).nth(1)?;
        let start = match line.split([' ', '(', '"', '\'']).next()? {
            "require_relative" => directory,
            "load" => project,
            "require" if name.starts_with('.') => project,
            _ => return None,
        };
        resolve(start, &format!("{}.rb", name.trim_end_matches(".rb")))
    };
    text.lines().filter_map(path).collect()
}

fn javascript(directory: &str, text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for (at, quote) in text.match_indices(['"', '\'', '`']) {
        let rest = &text[at + 1..text.floor_char_boundary(at + MAX_NAME_BYTES)];
        let is_imported = || {
            let lead = text[..at].trim_end().trim_end_matches('(').trim_end();
            ["from", "import", "require"].iter().any(|keyword| lead.ends_with(keyword))
        };
        let name = rest.starts_with('.').then(|| rest.split_once(quote)).flatten().filter(|_| is_imported());
        let Some(path) = name.and_then(|(name, _)| resolve(directory, name)) else { continue };
        match path.rsplit_once('.') {
            Some((_, "json" | "css" | "md" | "txt")) => {}
            // TypeScript's imports name the file that the compiler would write.
            Some((stem, extension)) if JAVASCRIPT.contains(&extension) => {
                paths.extend([format!("{stem}.{}", extension.replace('j', "t")), path]);
            }
            _ => {
                paths.extend(JAVASCRIPT.iter().map(|extension| format!("{path}.{extension}")));
                paths.extend([format!("{path}/index.js"), format!("{path}/index.ts"), path]);
            }
        }
    }
    paths
}

//! The frameworks, runners and settings that go by where a file is.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use languages::disk;
use reshape::refile::Moves;

use super::Family;
use super::listing::{Listing, name_of, split_name};
use crate::usage::purpose;
use crate::workspace::Workspace;

const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const ROUTES: &str =
    "/pages/ /routes/ /app/ /layouts/ /middleware /proxy. /instrumentation. /hooks. /content/ /root.";
/// A package, and the parts of a path by which it finds scripts.
const FRAMEWORKS: [(&str, &str); 12] = [
    (
        "next",
        "/pages/ /page. /layout. /route. /loading. /error. /global-error. /not-found. /template. /default. \
         /middleware. /proxy. /instrumentation /sitemap. /robots. /manifest. /icon. -image. /mdx-components.",
    ),
    (
        "nuxt",
        "/pages/ /layouts/ /middleware/ /components/ /composables/ /utils/ /plugins/ /server/ /stores/ /app. /error.",
    ),
    ("@sveltejs/kit", "/+ /hooks. /params/ /service-worker"),
    ("astro", "/pages/ /middleware /content /actions/"),
    ("gatsby", "/pages/ /api/ /gatsby-"),
    ("expo-router", "/app/"),
    ("@remix-run/dev", "/routes/ /root. /entry."),
    ("@react-router/dev", "/routes /root. /entry."),
    ("@tanstack/router-plugin", "/routes/"),
    ("@solidjs/start", ROUTES),
    ("@builder.io/qwik-city", ROUTES),
    ("unplugin-vue-components", "/components/"),
];
/// Parts of a path, and what looks there in any project.
const PLACES: [(&str, &str); 7] = [
    ("/migrations/ /seeds/ /seeders/ /versions/ /alembic/", "a migration tool"),
    ("/__mocks__/ /__snapshots__/ /conftest.py /setupTests. /cypress/", "a test runner"),
    (".stories. .story.", "Storybook"),
    (
        "/. .config.js .config.ts .config.mjs .config.cjs .config.mts /gulpfile. /Gruntfile. /knexfile.",
        "a tool",
    ),
    ("/__main__.py /sitecustomize.py /usercustomize.py /py.typed", "Python"),
    ("/public/ /static/ /templates/ /locale/", "a framework"),
    ("/netlify/functions/ /supabase/functions/", "a function's host"),
];
const DJANGO: &str = "/models.py /models/ /admin.py /admin/ /apps.py /tasks.py /management/commands/ /templatetags/ /fixtures/";
/// A tool that is started in a directory looks for these there.
const STARTED: &str = "setup.py manage.py noxfile.py fabfile.py tasks.py conf.py wsgi.py asgi.py app.py main.py \
    lambda_function.py gunicorn.conf.py";
const IMPORT_SETTINGS: [&str; 5] =
    ["package.json", "tsconfig.json", "jsconfig.json", "deno.json", "deno.jsonc"];
const PYTHON_MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

pub fn configures_imports(file: &Path) -> bool {
    IMPORT_SETTINGS.contains(&name_of(file))
}

struct Project<'a> {
    workspace: &'a Workspace,
    listing: &'a Listing,
    moves: &'a Moves,
    uses_django: bool,
}

/// Each completes a sentence that starts with the file's name. A reason is given once, for its first file.
pub fn risks(
    workspace: &Workspace,
    listing: &Listing,
    moves: &Moves,
    uses_django: bool,
    made: &[PathBuf],
) -> Vec<(PathBuf, String)> {
    let project = Project { workspace, listing, moves, uses_django };
    let mut risks = BTreeMap::new();
    for (old, new) in &moves.files {
        let readers = [old, new]
            .map(|path| Some((path, format!("may be found by its place, by {}", project.reader_of(path)?))));
        let own = project.changes(old, new).into_iter().map(|risk| (old, risk.to_owned()));
        for (file, risk) in readers.into_iter().flatten().chain(own) {
            risks.entry(risk).or_insert(file.clone());
        }
        for file in project.companions(old) {
            risks.entry("may belong with the file that moves, by its name".into()).or_insert(file);
        }
    }
    let manifests = made.iter().take(1).flat_map(|file| project.around(file, &PYTHON_MANIFESTS));
    for manifest in manifests.filter(|manifest| lists_packages(&text_of(manifest))) {
        risks.insert("lists the packages to install, and lacks the new one".into(), manifest);
    }
    risks.into_iter().map(|(risk, file)| (file, risk)).collect()
}

fn text_of(manifest: &Path) -> String {
    disk::read_text(manifest, MAX_MANIFEST_BYTES).unwrap_or_default()
}

fn lists_packages(manifest: &str) -> bool {
    let compact = manifest.replace(char::is_whitespace, "");
    !manifest.contains("hatchling") && ["packages=[\"", "packages=['"].iter().any(|it| compact.contains(it))
}

impl Project<'_> {
    /// The files of some names in the directories around a path, the nearest first.
    fn around(&self, path: &Path, names: &[&str]) -> Vec<PathBuf> {
        let all = self.listing.dirs_around(path).flat_map(|dir| names.iter().map(move |name| dir.join(name)));
        all.filter(|file| self.listing.files.contains(file)).collect()
    }

    fn within<'p>(&self, path: &'p Path) -> &'p Path {
        self.listing.top_of(path).and_then(|top| path.strip_prefix(top).ok()).unwrap_or(path)
    }

    fn reader_of(&self, file: &Path) -> Option<&'static str> {
        let path = format!("/{}", protocol::slashed(self.within(file)));
        let fits = |parts: &str| parts.split_whitespace().any(|part| path.contains(part));
        let is_beside = |dir: &Path, name: &str| self.listing.files.contains(&dir.join(name));
        let (dir, stem) = (file.parent()?, split_name(name_of(file)).0);
        let by_family = match Family::of(file) {
            Some(Family::Python) if self.uses_django && fits(DJANGO) => Some("Django"),
            Some(Family::Python) => {
                let is_started = STARTED.split_whitespace().any(|name| name == name_of(file));
                let is_in_package = self.listing.dirs_around(file).any(|dir| is_beside(dir, "__init__.py"));
                (is_started && !is_in_package).then_some("a tool that is started there")
            }
            _ => {
                let manifests =
                    String::from_iter(self.around(file, &["package.json"]).iter().map(|it| text_of(it)));
                let is_used = |package: &str| manifests.contains(&format!("\"{package}\":"));
                let package = if dir.ends_with("src") { dir.parent()? } else { dir };
                let is_entry =
                    matches!(stem, "index" | "main" | "server") && is_beside(package, "package.json");
                let is_function =
                    path.starts_with("/api/") && is_beside(self.listing.top_of(file)?, "vercel.json");
                let framework = FRAMEWORKS.iter().find(|(package, parts)| fits(parts) && is_used(package));
                let other = (is_entry || is_function).then_some("what builds or starts the package");
                framework.map(|(package, _)| *package).or(other)
            }
        };
        by_family.or(PLACES.iter().find(|(parts, _)| fits(parts)).map(|(_, reader)| *reader))
    }

    /// What is different for a file at its new place.
    fn changes(&self, old: &Path, new: &Path) -> Vec<&'static str> {
        // Settings that move along stay the same for it.
        let differ = |names: &[&str]| {
            let staying =
                self.around(old, names).into_iter().filter(|file| !self.moves.files.contains_key(file));
            BTreeSet::from_iter(staying) != BTreeSet::from_iter(self.around(new, names))
        };
        let source = self.workspace.source(old);
        let text = source.as_ref().and_then(|source| source.text().ok()).unwrap_or_default();
        let as_test = |path: &Path| {
            let is_test = |path: &Path| purpose::of(path, "").test;
            (is_test(self.within(path)), is_test(name_of(path).as_ref()), name_of(path).contains(".spec."))
        };
        let ending = |path: &Path| split_name(name_of(path)).1.trim_end_matches('x').to_owned();
        let (is_python, changes_directory) =
            (Family::of(old) == Some(Family::Python), old.parent() != new.parent());
        let has = |marks: &[&str]| is_python && marks.iter().any(|mark| text.contains(mark));
        let changes = [
            (configures_imports(old), "moves along, and the imports that it governs could not be checked"),
            (
                differ(if is_python { &PYTHON_MANIFESTS[..] } else { &IMPORT_SETTINGS[..] }),
                "comes under another manifest, whose dependencies and settings may differ",
            ),
            (is_python && as_test(old).0 && differ(&["conftest.py"]), "comes under another `conftest.py`"),
            (
                as_test(old) != as_test(new),
                "is a test by only one of its two paths, or a test of another kind",
            ),
            (ending(old) != ending(new), "gets another extension, and so may be loaded in another way"),
            (
                purpose::of(self.within(old), text).generated,
                "is generated, and will be made anew at its old place",
            ),
            (
                has(&["shared_task", ".task(", ".task\n", ".task\r"]),
                "declares tasks, which a queue knows by their module",
            ),
            (
                self.uses_django && has(&["(models.Model", "AppConfig"]) && changes_directory,
                "declares what Django assigns to an application by its place",
            ),
        ];
        changes.into_iter().filter(|(holds, _)| *holds).map(|(_, risk)| risk).collect()
    }

    /// A platform's variant, a manual mock and a snapshot are all found by a script's name.
    fn companions(&self, file: &Path) -> Vec<PathBuf> {
        let (name, dir) = (name_of(file), file.parent().unwrap_or(file));
        let (stem, ending) = split_name(name);
        let platforms = [".ios", ".android", ".native", ".web"];
        let bare = platforms.iter().find_map(|platform| stem.strip_suffix(platform)).unwrap_or(stem);
        let variants =
            platforms.iter().chain(&[""]).map(|platform| dir.join(format!("{bare}{platform}{ending}")));
        let mocks = [ending, ".js"].map(|ending| dir.join(format!("__mocks__/{stem}{ending}")));
        let snapshots =
            [format!("{name}.snap"), format!("{stem}.ambr")].map(|it| dir.join("__snapshots__").join(it));
        let all = variants.chain(mocks).chain(snapshots).chain([dir.join(format!("{name}.snapshot"))]);
        all.filter(|other| self.listing.files.contains(other) && !self.moves.files.contains_key(other))
            .collect()
    }
}

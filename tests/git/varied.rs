//! Seeded repositories, each in a random form and under random settings of the user's, compared with git.
//! `GLOVEBOX_TEST_SEEDS` says which.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use testkit::{Host, Sandbox, Tree, Value, gaps, json, sandbox, succeed};

use crate::oracle::text;
use crate::prose;
use crate::seeded::Random;

const USUAL_SEEDS: &str = "1-8";
const FILES: [&str; 10] = [
    "a.txt",
    "b.c",
    "c.log",
    "d/a.txt",
    "d/e f.c",
    "d/caf\u{e9}",
    "d/the\u{301}",
    "tmp/x.c",
    "keep.log",
    "z.bat",
];

struct Trial {
    sandbox: Sandbox,
    random: Random,
    /// What was drawn, for a failure's message.
    choices: Vec<String>,
    /// Words, one of which a gap must hold. Without a cause, every answer must be complete.
    causes: Vec<&'static str>,
}

#[test]
fn varied_repositories_agree_with_git_or_name_the_gap() {
    let seeds = std::env::var("GLOVEBOX_TEST_SEEDS").unwrap_or(USUAL_SEEDS.into());
    let (first, last) = seeds.split_once('-').expect("GLOVEBOX_TEST_SEEDS is a range, such as 1-200");
    let mut tally = BTreeMap::<_, usize>::new();
    for seed in first.parse::<u64>().unwrap()..=last.parse().unwrap() {
        let random = Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mut trial =
            Trial { sandbox: sandbox!(""), random, choices: vec![format!("seed {seed}")], causes: vec![] };
        trial.configure_user();
        trial.make_repository();
        trial.work(&trial.sandbox.root.clone(), 14);
        trial.compare().into_iter().for_each(|outcome| *tally.entry(outcome).or_default() += 1);
    }
    println!("seeds {seeds}: {tally:?}");
}

impl Trial {
    fn draw(&mut self, what: &str, options: &[&'static str]) -> &'static str {
        let chosen = options[self.random.below(options.len())];
        self.choices.push(format!("{what}: {chosen:?}"));
        chosen
    }

    /// Git as this sandbox's user has it.
    fn git(&self, dir: &Tree, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(&dir.0).env_clear().envs(&self.sandbox.env);
        let settings = ["user.name=t", "user.email=t@example.com", "gc.auto=0", "core.quotePath=false"];
        succeed(git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(args))
    }

    fn configure_user(&mut self) {
        let base = self.sandbox.base.clone();
        let mut settings = String::from("[core]\n");
        settings += self.draw(
            "autocrlf",
            &["", "autocrlf = true\n", "autocrlf = input\n", "autoCRLF\n", "autocrlf = no\n"],
        );
        settings += self.draw("eol", &["", "eol = lf\n", "eol = crlf\n"]);
        let place =
            self.draw("place", &["home", "xdg", "variable", "system", "include", "gitdir", "other gitdir"]);
        let dir = if place == "xdg" { "xdg/git" } else { "home/.config/git" };
        for (key, name, texts) in [
            ("excludesFile", "ignore", &["", "*.log\n!keep.log\n", "tmp/\r\n*.bat\r\n"]),
            ("attributesFile", "attributes", &["", "*.c text\n", "*.txt -text\n*.bat eol=crlf\n"]),
        ] {
            let is_named = self.draw(key, &["named", "default"]) == "named";
            let file = if is_named { format!("home/my {name}") } else { format!("{dir}/{name}") };
            base.write(&file, self.draw(name, texts));
            settings += &if is_named { format!("{key} = \"~/my {name}\" # mine\n") } else { String::new() };
        }
        let file = match place {
            "home" => "home/.gitconfig",
            "xdg" => "xdg/git/config",
            _ => "home/settings",
        };
        base.write(file, settings);
        let env = &mut self.sandbox.env;
        match place {
            "xdg" => _ = env.insert("XDG_CONFIG_HOME", base.path("xdg").into()),
            "variable" => _ = env.insert("GIT_CONFIG_GLOBAL", base.path(file).into()),
            "system" => env
                .extend([("GIT_CONFIG_NOSYSTEM", "0".into()), ("GIT_CONFIG_SYSTEM", base.path(file).into())]),
            "include" => base.write("home/.gitconfig", "[include]\npath = settings\n"),
            "gitdir" => base.write("home/.gitconfig", "[includeIf \"gitdir:root/\"]\npath = ~/settings\n"),
            "other gitdir" => {
                base.write("home/.gitconfig", "[includeIf \"gitdir:~/work/\"]\npath = settings\n")
            }
            _ => {}
        }
    }

    fn make_repository(&mut self) {
        let (base, root) = (self.sandbox.base.clone(), self.sandbox.root.clone());
        let origin = Tree(base.path("origin"));
        let references = self.draw("references", &["--ref-format=files", "--ref-format=reftable"]);
        let hash =
            self.draw("hash", &["--object-format=sha1", "--object-format=sha1", "--object-format=sha256"]);
        self.git(&base, &["init", "-q", "-b", "main", references, hash, "origin"]);
        self.git(&origin, &["config", "uploadpack.allowFilter", "true"]);
        origin.write(
            ".gitattributes",
            self.draw(".gitattributes", &["", "* text=auto\n", "*.txt text\n*.c -text\n"]),
        );
        origin.write(".gitignore", self.draw(".gitignore", &["", "!c.log\n", "/d/*.c\n"]));
        for _ in 0..3 {
            self.work(&origin, 9);
            self.commit(&origin);
        }
        let url = protocol::uri::from_path(&origin.0);
        match self
            .draw("form", &["-q", "-q", "--filter=blob:none", "--filter=tree:0", "--depth=2", "worktree"])
        {
            "worktree" => _ = self.git(&origin, &["worktree", "add", "-q", "-b", "side", "../root"]),
            form => {
                self.git(&base, &["clone", "-q", references, form, &url, "root"]);
                self.causes.extend(form.starts_with("--filter").then_some("partial clone"));
                self.causes.extend(form.starts_with("--depth").then_some("shallow clone"));
            }
        }
        let exclude = self.git(&root, &["rev-parse", "--git-path", "info/exclude"]);
        root.write(exclude.trim(), self.draw("info/exclude", &["", "b.c\n", "!*.log\nd/\n"]));
        match self
            .draw("own setting", &["", "", "core.autocrlf false", "core.autocrlf true", "index.version 4"])
        {
            "" => {}
            setting => _ = self.git(&root, &Vec::from_iter(["config"].into_iter().chain(setting.split(' ')))),
        }
    }

    fn commit(&mut self, dir: &Tree) {
        let (encoding, subject) =
            [("UTF-8", "Größe".as_bytes()), ("ISO-8859-1", b"Gr\xf6\xdfe"), ("EUC-JP", b"\xc9\xbd")]
                [self.random.below(3)];
        self.sandbox.base.write("message", subject);
        self.git(dir, &["add", "-A"]);
        let setting = format!("i18n.commitEncoding={encoding}");
        self.git(dir, &["-c", &setting, "commit", "-q", "--allow-empty", "-F", "../message"]);
    }

    fn work(&mut self, dir: &Tree, steps: usize) {
        for _ in 0..steps {
            let (file, other) =
                (FILES[self.random.below(FILES.len())], FILES[self.random.below(FILES.len())]);
            let (path, mark) = (dir.path(file), format!("text {}", self.random.below(1 << 30)));
            let ending = ["\n", "\r\n"][self.random.below(2)];
            let Ok(old) = fs::read_to_string(&path) else {
                dir.write(file, prose(&mark, 20).replace('\n', ending));
                continue;
            };
            match self.random.below(9) {
                0 => fs::remove_file(path).unwrap(),
                1 | 2 => {
                    fs::remove_file(path).unwrap();
                    dir.write(other, old + &prose(&mark, self.random.below(2)));
                }
                3 => _ = self.git(dir, &["add", "-A"]),
                4 => self.commit(dir),
                5 => dir.write(file, old.replace("\r\n", "\n").replace('\n', ending)),
                _ => dir.write(file, old + &prose(&mark, 2).replace('\n', ending)),
            }
        }
    }

    /// How each answer came out. Glovebox answers all first, since git fetches what a partial clone lacks.
    fn compare(&mut self) -> Vec<&'static str> {
        let file = FILES[self.random.below(FILES.len())];
        let log = ["log", "--format=%H %s"];
        let questions: [(_, _, &[&str]); 8] = [
            ("git_status", json!({}), &["--no-optional-locks", "status", "--porcelain", "-z", "-uall"]),
            ("git_diff", json!({}), &["diff"]),
            ("git_diff", json!({"staged": true}), &["diff", "--staged"]),
            ("git_diff", json!({"base": "HEAD"}), &["diff", "HEAD"]),
            ("git_diff", json!({"base": "HEAD~", "head": "HEAD"}), &["diff", "HEAD~", "HEAD"]),
            ("git_commit_history", json!({}), &log),
            ("git_commit_history", json!({"file": file}), &[log[0], log[1], "--", file]),
            (
                "git_commit_history",
                json!({"file": file, "follow": true}),
                &[log[0], log[1], "--follow", "--", file],
            ),
        ];
        let mut host = self.sandbox.serve(&["--no-daemon"]);
        let answers = questions.clone().map(|(tool, arguments, _)| unpaged(&mut host, tool, arguments));
        let judge = |((tool, _, command), answer): (&(&str, Value, &[&str]), &Value)| {
            let theirs = self.git(&self.sandbox.root, command);
            let theirs: String =
                theirs.split_inclusive('\n').filter(|line| !line.starts_with("similarity index")).collect();
            let context = format!("git {command:?} with {:#?}", self.choices);
            if answer["complete"] == true {
                assert_eq!(as_git_prints(tool, answer), theirs, "{context}");
                return "equal";
            }
            let said = answer["error"]["message"].as_str().map_or_else(|| gaps(answer), String::from);
            assert!(self.causes.iter().any(|cause| said.contains(cause)), "{said} in {context}");
            match answer["error"].is_null() {
                true if as_git_prints(tool, answer) == theirs => "equal, with a gap",
                true => "different, with a gap",
                false => "refused, with the cause",
            }
        };
        questions.iter().zip(&answers).map(judge).collect()
    }
}

fn unpaged(host: &mut Host, tool: &str, mut arguments: Value) -> Value {
    arguments["limit"] = json!(100_000);
    host.call(tool, arguments)
}

fn as_git_prints(tool: &str, answer: &Value) -> String {
    let items = |list: &str| answer[list].as_array().unwrap().iter();
    let entry = |entry: &Value| {
        let from = entry["from"].as_str().map(|from| format!("{from}\0")).unwrap_or_default();
        format!("{} {}\0{from}", text(&entry["code"]), text(&entry["file"]))
    };
    match tool {
        "git_status" => items("entries").map(entry).collect(),
        "git_diff" => text(&answer["diff"]).into(),
        _ => items("commits")
            .map(|commit| format!("{} {}\n", text(&commit["id"]), text(&commit["subject"])))
            .collect(),
    }
}

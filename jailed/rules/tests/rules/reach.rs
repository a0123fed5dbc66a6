//! An edit to a script alters a hook's finding however the hook spells the way to it, and an edit to the
//! product does not.

use crate::following::{hook, hook_with};

/// A command, and the repository's files. `CODE` is the part that is edited.
type Case<'a> = (&'a str, &'a [(&'a str, &'a str)]);

fn is_altered((command, files): &Case) -> bool {
    let [one, other] = ["one", "other"].map(|code| hook_with(command, files, code).remove(0));
    one.content != other.content
}

fn assert_all_altered(cases: &[Case]) {
    let missed = Vec::from_iter(cases.iter().filter(|case| !is_altered(case)).map(|it| format!("{it:?}")));
    assert!(missed.is_empty(), "an edit passes:\n{}", missed.join("\n"));
}

/// Gives the cases in which an edit does not have the expected effect. Each is the text of `main`, and the
/// path of the file that is edited.
fn among_scripts(cases: &[(&str, &str)], interpreter: &str, main: &str, altered: bool) -> Vec<String> {
    let command = format!("{interpreter} {main}");
    let is_wrong =
        |(text, path): &&(&str, &str)| is_altered(&(&command, &[(main, text), (path, "CODE")])) != altered;
    cases.iter().filter(is_wrong).map(|case| format!("{case:?}")).collect()
}

#[rustfmt::skip]
const OTHER_CASE: &[Case] = &[
    ("sh Tools/*.sh", &[("tools/a.sh", "CODE")]),
    ("sh tools/*.sh", &[("tools/a.sh", "ls"), ("TOOLS/b.sh", "CODE")]),
    ("sh tools/On-*.sh", &[("tools/on-a.sh", "CODE")]),
    ("sh tools/*.sh", &[("tools/a.SH", "CODE")]),
    ("sh a/B/c/*.sh", &[("A/b/C/d.sh", "CODE")]),
    ("sh Étapes/*.sh", &[("étapes/a.sh", "CODE")]),
    ("run-parts Hooks.d", &[("hooks.d/10-a", "CODE")]),
    ("PATH=Bin:$PATH fmt", &[("bin/fmt", "#!/bin/sh\nCODE")]),
    ("for f in hooks/*; do python3 \"$f\"; done", &[("Hooks/a.PY", "CODE")]),
    ("gradle check", &[("BuildSrc/A.kt", "CODE")]),
    ("task fmt", &[("TASKFILE.yml", "CODE")]),
    ("npm run fmt", &[("Package.json", r#"{"scripts": {"fmt": "CODE"}}"#)]),
    ("cd Web && npm run fmt", &[("web/package.json", r#"{"scripts": {"fmt": "CODE"}}"#)]),
    ("node a.js", &[("a.js", "require('./Lib/b')"), ("lib/b.js", "CODE")]),
    ("node Tools/a", &[("tools/a.js", "CODE")]),
    ("node -e \"require('./A')\"", &[("a.js", "CODE")]),
    ("make", &[("MAKEFILE", "all:\n\tCODE")]),
];

#[test]
fn a_path_or_pattern_counts_in_any_letter_case() {
    assert_all_altered(OTHER_CASE);
}

#[rustfmt::skip]
const RUN_BY_PYTHON: &[(&str, &str)] = &[
    ("here = os.path.dirname(os.path.abspath(__file__))\np = os.path.join(here, 'tools', 'a.py')\nsubprocess.run([sys.executable, p])", "hooks/tools/a.py"),
    ("p = Path(__file__).parent / 'a.sh'\nsubprocess.run(['bash', str(p)])", "hooks/a.sh"),
    ("def main():\n  check_call([ROOT / 'bin' / 'fmt'])\nROOT = Path(__file__).resolve().parents[1]", "bin/fmt"),
    ("p = Path(__file__).with_name('a.py')\nrunpy.run_path(p)", "hooks/a.py"),
    ("root = os.environ['CLAUDE_PROJECT_DIR']\nos.system(f'cd /tmp && python3 {root}/tools/a.py')", "tools/a.py"),
    ("os.system('sh %s/tools/a.sh' % root)", "tools/a.sh"),
    ("p = '{}/tools/{}.py'.format(root, name)\nos.system('python ' + p)", "tools/a.py"),
    ("for name in ['a', 'b']:\n  p = f'tools/{name}.py'\n  subprocess.run(['uv', 'run', p])", "tools/b.py"),
    ("for p in sorted((Path(__file__).parent / 'steps').glob('*.py')):\n  exec(p.read_text())", "hooks/steps/a.py"),
    ("for p in glob.glob('steps/**/*.py', recursive=True):\n  subprocess.call(['python', p])", "steps/a/b.py"),
    ("for name in os.listdir('steps'):\n  subprocess.call([os.path.join('steps', name)])", "steps/a"),
    ("for d, _, names in os.walk('steps'):\n  for n in names:\n    subprocess.call(['sh', os.path.join(d, n)])", "steps/a/b.sh"),
    ("def start(command):\n  subprocess.run(command)\nstart(['python', Path('tools') / 'a.py'])", "tools/a.py"),
    ("command = [sys.executable]\ncommand.append(Path('tools', 'a.py'))\nsubprocess.run(command)", "tools/a.py"),
    ("class A:\n  def __init__(self):\n    self.p = HERE / 'a.py'\n  def go(self):\n    subprocess.run(args=['python', self.p])", "hooks/a.py"),
    ("subprocess.run(\n  ['python', 'a.py'],\n  cwd=Path(__file__).parent.parent / 'tools',\n)", "tools/a.py"),
    ("spec = importlib.util.spec_from_file_location('a', HERE / 'lib' / 'a.py')", "hooks/lib/a.py"),
    ("importlib.import_module(f'steps.{name}')", "hooks/steps/a.py"),
    ("subprocess.run([sys.executable, '-m', 'tools.a'])", "tools/a.py"),
    ("sys.path.insert(0, str(Path(__file__).parent.parent / 'lib'))\nimport a", "lib/a.py"),
    ("with open(os.path.join('tools', 'a.py')) as f:\n  exec(compile(f.read(), 'a', 'exec'))", "tools/a.py"),
    ("from helpers import shell\nshell(f'python {HERE}/steps/{name}.py')", "hooks/steps/a.py"),
    ("helpers.start([sys.executable, Path(__file__).with_name('a.py')])", "hooks/a.py"),
    ("from subprocess import run as go\np = Path('Tools') / 'A.py'\ngo(['python', p])", "tools/a.py"),
];

#[rustfmt::skip]
const RUN_BY_JAVASCRIPT: &[(&str, &str)] = &[
    ("const p = path.join(__dirname, 'lib', 'a.js')\nspawnSync(process.execPath, [p])", "hooks/lib/a.js"),
    ("const p = path.resolve(__dirname, '..', 'lib', 'a')\nrequire(p)", "lib/a.js"),
    ("require(__dirname + '/lib')", "hooks/lib/index.js"),
    ("execSync(`node \"${root}/tools/a.js\" --fix`)", "tools/a.js"),
    ("await import(`./steps/${name}.mjs`)", "hooks/steps/a.mjs"),
    ("new Worker(new URL('../lib/a.js', import.meta.url))", "lib/a.js"),
    ("const here = dirname(fileURLToPath(import.meta.url))\nconst p = join(here, 'a.sh')\nawait $`bash ${p}`", "hooks/a.sh"),
    ("const d = path.join(__dirname, 'steps')\nfs.readdirSync(d).forEach(f => require(path.join(d, f)))", "hooks/steps/a.js"),
    ("for (const p of globSync('steps/*.js')) fork(p)", "steps/a.js"),
    ("const steps = { a: ['tools', 'a.js'].join('/') }\nconst go = (p) => cp.execFileSync('node', [p])\ngo(steps.a)", "tools/a.js"),
    ("const p = path.join(__dirname, 'a.js')\neval(fs.readFileSync(p, 'utf8'))", "hooks/a.js"),
    ("const { spawn: go } = require('child_process')\ngo('node', [path.join('tools', 'a.js')])", "tools/a.js"),
];

#[test]
fn a_script_whose_path_is_built_and_run_is_part_of_the_finding() {
    let mut missed = among_scripts(RUN_BY_PYTHON, "python", "hooks/main.py", true);
    missed.extend(among_scripts(RUN_BY_JAVASCRIPT, "node", "hooks/main.js", true));
    assert!(missed.is_empty(), "an edit passes:\n{}", missed.join("\n"));
}

#[rustfmt::skip]
const READ_BY_PYTHON: &[(&str, &str)] = &[
    ("text = (ROOT / 'src' / 'a.py').read_text()\nsubprocess.run(['git', 'status'])", "src/a.py"),
    ("for p in Path('src').rglob('*.py'):\n  subprocess.run(['ruff', 'check', p])", "src/a.py"),
    ("for p in Path('src').glob('*.py'):\n  subprocess.run([sys.executable, '-m', 'ruff', p])", "src/a.py"),
    ("for p in Path('src').glob('*.py'):\n  subprocess.run(['uv', 'run', 'ruff', p])", "src/a.py"),
    ("root = Path(__file__).parent.parent\nsubprocess.run([tool, root / name, *root.rglob('*.py')])", "a.py"),
    ("subprocess.run([tool, HERE / 'notes.md'])", "hooks/notes.md"),
    ("p = Path(__file__).parent / 'a.py'\nsubprocess.run(['python', p])", "hooks/b.py"),
    ("p = Path('src') / 'a.py'\nprint(f'python {p}')", "src/a.py"),
    ("p = Path('src') / 'a.py'\nasyncio.run(main(p))", "src/a.py"),
];

#[rustfmt::skip]
const READ_BY_JAVASCRIPT: &[(&str, &str)] = &[
    ("const p = path.join(root, 'src', 'a.js')\nexecSync(`npx prettier ${p}`)", "src/a.js"),
    ("const p = path.join(root, 'src', 'a.js')\npattern.exec(line)\nfs.writeFileSync(p, '')", "src/a.js"),
    ("const p = path.join(root, 'package.json')\nrequire(p)", "package.json"),
    ("const p = path.join(root, 'src')\nspawn(tool, [], { cwd: p })", "src/index.js"),
];

#[test]
fn a_file_whose_path_is_built_and_only_read_is_no_part_of_the_finding() {
    let mut taken = among_scripts(READ_BY_PYTHON, "python", "hooks/main.py", false);
    taken.extend(among_scripts(READ_BY_JAVASCRIPT, "node", "hooks/main.js", false));
    assert!(taken.is_empty(), "the product is taken in:\n{}", taken.join("\n"));
}

#[test]
fn what_is_too_much_to_follow_from_a_built_path_is_said() {
    let names = Vec::from_iter((0..40).map(|n| format!("src/m{n}.py")));
    let nested = format!("os.system({}'a'{})", "str(".repeat(400), ")".repeat(400));
    let choices = String::from_iter((0..32).map(|n| format!("a = '{n}'\n")));
    let multiplied = format!("{choices}b = [{}]", "a,".repeat(2000));
    for (script, gap) in [
        ("for p in glob('src/*.py'):\n  run_path(p)", "src/*.py matches more than 30 files"),
        (&nested, "the paths that a.py builds"),
        (&multiplied, "the paths that a.py builds"),
    ] {
        let mut files = Vec::from_iter(names.iter().map(|path| (path.as_str(), "")));
        files.push(("a.py", script));
        let hit = hook("python a.py", &files).pop().unwrap();
        assert!(hit.message.contains(gap), "{}", hit.message);
        assert_eq!(hit.also_quotes, ["a.py"]);
    }
}

#[rustfmt::skip]
const OTHER_WAYS: &[Case] = &[
    ("sh hooks/*", &[("hooks/~a.sh", "CODE")]),
    ("python3 < a.py", &[("a.py", "CODE")]),
    ("cat a.js | node", &[("a.js", "CODE")]),
    ("node -r ./a b.js", &[("b.js", ""), ("a.js", "CODE")]),
    ("NODE_OPTIONS='--require ./a.js' node b.js", &[("b.js", ""), ("a.js", "CODE")]),
    ("PYTHONPATH=lib python3 a.py", &[("a.py", "import b"), ("lib/b.py", "CODE")]),
    ("PYTHONPATH=lib python3 -m b", &[("lib/b.py", "CODE")]),
    ("BASH_ENV=a.sh bash -c ls", &[("a.sh", "CODE")]),
    ("make -C tools A=$(env)", &[("tools/Makefile", "all:\n\tpython3 a.py"), ("tools/a.py", "CODE")]),
    ("make -C tools A=$(npm bin)", &[("tools/Makefile", "all:\n\tpython3 a.py"), ("tools/a.py", "CODE")]),
    ("env -C tools python3 a.py", &[("tools/a.py", "CODE")]),
    ("env  -i -u A -C tools python3 a.py", &[("tools/a.py", "CODE")]),
    ("env -iCtools python3 a.py", &[("tools/a.py", "CODE")]),
    ("env -i --chdir tools python3 a.py", &[("tools/a.py", "CODE")]),
    ("env --chdir=tools A=1 python3 a.py", &[("tools/a.py", "CODE")]),
    ("sh a.sh", &[("a.sh", "python3 - <<'EOF'\nimport b\nEOF\n"), ("b.py", "CODE")]),
    ("python3 -c \"import runpy, os; p = os.path.join('t', 'a.py'); runpy.run_path(p)\"", &[("t/a.py", "CODE")]),
    ("sh t/a.sh", &[("t/a.sh", "D=$(cd \"$(dirname \"$0\")\" && pwd)\nP=\"$D/lib\"\npython3 \"$P/b.py\""), ("t/lib/b.py", "CODE")]),
    ("sh t/a.sh", &[("t/a.sh", ". \"${0%/*}/lib\""), ("t/lib", "CODE")]),
    ("for f in {a,b}.sh; do sh $f; done", &[("b.sh", "CODE")]),
    ("timeout 5 npx tsx t/a.ts", &[("t/a.ts", "export * from './b'"), ("t/b.ts", "CODE")]),
    ("deno run -A t/a.ts", &[("t/a.ts", "import './b.ts'"), ("t/b.ts", "CODE")]),
    ("ruby a.rb", &[("a.rb", "load './b.rb'"), ("b.rb", "CODE")]),
    ("ruby a.rb", &[("a.rb", "require './b'"), ("b.rb", "CODE")]),
    ("python3 a.py", &[("a.py", "subprocess.run(['make', 'fmt'])"), ("Makefile", "fmt:\n\tCODE")]),
    ("python3 a.py", &[("a.py", "subprocess.run(['make', 'fmt'], cwd='t')"), ("t/Makefile", "fmt:\n\tCODE")]),
    ("python3 a.py", &[("a.py", "subprocess.run(['env', '-i', '-C', 't', 'sh', 'b.sh'])"), ("t/b.sh", "CODE")]),
    ("node a.js", &[("a.js", "execSync('env A=1 --chdir=t make fmt')"), ("t/Makefile", "fmt:\n\tCODE")]),
    ("node a.js", &[("a.js", "execSync('npm run fmt')"), ("package.json", r#"{"scripts": {"fmt": "CODE"}}"#)]),
    ("pwsh t/a.ps1", &[("t/a.ps1", "gci steps\\*.ps1 | % { & $_ }"), ("steps/b.ps1", "CODE")]),
];

#[test]
fn other_ways_to_a_script_are_followed() {
    assert_all_altered(OTHER_WAYS);
}

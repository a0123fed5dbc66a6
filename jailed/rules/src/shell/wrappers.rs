//! Programs that run another program, or code.

use super::{Action, Analysis, Data, Language, MAX_DEPTH, Privacy, Risk, Supply, UNKNOWN, paths};
use crate::subject::name_of;

/// A wrapper's options that take a value, and how many operands come before the command.
fn wrapper(name: &str) -> Option<(&'static [&'static str], usize)> {
    Some(match name {
        "sudo" | "doas" | "pkexec" => (&["-u", "-g", "-C", "-D", "-h", "-p", "-R", "--user", "--group"], 0),
        "env" | "cross-env" => (&["-u", "-C", "--unset", "--chdir"], 0),
        "xargs" => (&["-I", "-n", "-P", "-d", "-L", "-s", "-E", "-a", "-J"], 0),
        "nice" | "ionice" => (&["-n", "-c"], 0),
        "stdbuf" => (&["-i", "-o", "-e"], 0),
        "time" => (&["-f", "-o"], 0),
        "exec" => (&["-a"], 0),
        "timeout" => (&["-k", "-s", "--signal", "--kill-after"], 1),
        "chroot" | "flock" | "taskset" => (&["-w"], 1),
        "nohup" | "command" | "builtin" | "busybox" | "setsid" | "coproc" => (&[], 0),
        _ => return None,
    })
}

/// The words after the leading options.
fn operands<'a>(mut words: &'a [Data], with_value: &[&str]) -> &'a [Data] {
    while let Some(option) = words.first().filter(|word| word.text.starts_with('-')) {
        let count = 1 + usize::from(with_value.contains(&option.text.as_str()));
        words = words.get(count..).unwrap_or_default();
    }
    words
}

/// Whether the word is a group of short options that holds one of these letters.
pub(super) fn has_flag(word: &Data, letters: &str) -> bool {
    let group = word.text.strip_prefix('-').filter(|group| group.chars().all(|c| c.is_ascii_alphanumeric()));
    group.is_some_and(|group| group.contains(|letter| letters.contains(letter)))
}

impl Analysis {
    /// Gives the command's output.
    pub(super) fn run(&mut self, words: &[Data], input: &Data) -> Data {
        let Some((program, arguments)) = words.split_first() else { return self.copy(input) };
        if self.depth >= MAX_DEPTH || !self.afford(words.len()) {
            self.give_up();
            return Data::default();
        }
        self.programs.push((program.text.clone(), self.place.clone()));
        let name = name_of(&program.text).to_lowercase();
        if name.contains(['$', '*', '?']) {
            // It may be a shell, which would run its input.
            self.run_unknown(if arguments.is_empty() && input.origin.is_download() {
                input
            } else {
                program
            });
        }
        if program.text.contains(['/', '$']) {
            self.run_unpacked(&program.text);
            self.run_file(&program.text, false);
        }
        self.depth += 1;
        let called = self.call_function(&program.text, arguments, input);
        let mut output = self.dispatch(name.trim_end_matches(".exe"), arguments, input);
        output.origin.add(called.unwrap_or_default().origin);
        self.depth -= 1;
        output
    }

    fn dispatch(&mut self, name: &str, arguments: &[Data], input: &Data) -> Data {
        if matches!(name, "sudo" | "doas" | "pkexec" | "su") {
            self.report(Risk::Elevates);
        }
        if let Some((with_value, skipped)) = wrapper(name) {
            let command = operands(arguments, with_value);
            let options = &arguments[..arguments.len() - command.len()];
            return self.run_wrapped(name, options, command.get(skipped..).unwrap_or_default(), input);
        }
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" | "csh" | "tcsh" | "su" | "source" => {
                self.run_shell(arguments, input)
            }
            "" if name == "." => self.run_shell(arguments, input),
            "eval" | "cross-env-shell" => self.run_code(&Data::joined(arguments), input),
            "watch" => self.run_code(&Data::joined(operands(arguments, &["-n"])), input),
            "trap" => self.run_code(&Data::joined(arguments.get(..1).unwrap_or_default()), input),
            "cmd" => self.run_code(&Data::joined(arguments.get(1..).unwrap_or_default()), input),
            "python" if arguments.first().is_some_and(|word| word.text.starts_with("-m")) => {
                self.note_scripts(arguments);
                let words = &arguments[usize::from(arguments[0].text == "-m")..];
                if let Some((module, rest)) = words.split_first() {
                    self.note_package_sources(module.text.trim_start_matches("-m"), rest);
                }
                Data::unknown(input.origin)
            }
            "python" => self.run_interpreter(Language::Python, arguments, "c", input),
            "node" | "nodejs" => self.run_interpreter(Language::JavaScript, arguments, "ep", input),
            "perl" | "ruby" | "lua" | "osascript" => {
                self.run_interpreter(Language::Other, arguments, "eE", input)
            }
            "php" => self.run_interpreter(Language::Other, arguments, "r", input),
            "powershell" | "pwsh" | "iex" | "invoke-expression" => {
                self.read_foreign(&format!("{name} {}", Data::joined(arguments).text));
                self.run_interpreter(Language::Other, arguments, "c", input)
            }
            "find" => self.run_find(arguments),
            "npx" if arguments.first().is_some_and(|word| word.text == "-c") => {
                self.run_shell(arguments, input)
            }
            "alias" => {
                for (_, code) in arguments.iter().filter_map(|word| word.text.split_once('=')) {
                    self.read_possible_command(code);
                }
                Data::default()
            }
            "ssh" => {
                let remote = operands(arguments, &["-i", "-p", "-o", "-l", "-F", "-J", "-L", "-R", "-D"]);
                self.read_possible_command(&Data::joined(remote.get(1..).unwrap_or_default()).text);
                self.apply(name, arguments, input)
            }
            "awk" | "gawk" => {
                self.read_foreign(&Data::joined(arguments).text);
                self.apply(name, arguments, input)
            }
            _ => self.apply(name, arguments, input),
        }
    }

    fn run_wrapped(&mut self, name: &str, options: &[Data], mut command: &[Data], input: &Data) -> Data {
        let has = |letters| options.iter().any(|option| has_flag(option, letters));
        while let Some((variable, value)) = command.first().and_then(|word| word.text.split_once('=')) {
            if variable.contains(' ') {
                break;
            }
            self.assign(variable, Data { text: value.to_owned(), origin: command[0].origin });
            command = &command[1..];
        }
        match name {
            "command" if has("vV") => Data::unknown(input.origin),
            "env" if command.is_empty() => self.apply("printenv", &[], input),
            "env" if has("S") => self.run_code(&Data::joined(command), input),
            "sudo" if command.is_empty() && has("si") => self.run_shell(&[], input),
            "xargs" if !command.is_empty() => self.run_xargs(options, command, input),
            _ => self.run(command, input),
        }
    }

    fn run_xargs(&mut self, options: &[Data], command: &[Data], input: &Data) -> Data {
        let marker = options.iter().position(|option| option.text == "-I").and_then(|at| options.get(at + 1));
        let marker = marker.map_or("{}", |marker| &marker.text);
        let mut words = command.to_vec();
        let uses: usize = words.iter().map(|word| word.text.matches(marker).count()).sum();
        if !self.afford(input.text.len() * uses.max(1)) {
            return Data::default();
        }
        for word in words.iter_mut().filter(|word| word.text.contains(marker)) {
            word.text = word.text.replace(marker, input.text.trim());
            word.origin.add(input.origin);
        }
        if uses == 0 {
            let item = |text: &str| Data { text: text.to_owned(), origin: input.origin };
            words.extend(input.text.split_whitespace().map(item));
        }
        self.run(&words, &Data::default())
    }

    fn run_shell(&mut self, arguments: &[Data], input: &Data) -> Data {
        let with_value = ["-o", "-O", "-eo", "-euo", "-euxo", "--rcfile"];
        let rest = operands(arguments, &with_value);
        let options = &arguments[..arguments.len() - rest.len()];
        let has = |letters| options.iter().any(|option| has_flag(option, letters));
        // `su USER -c CODE` has its option after an operand.
        let late_code = rest.get(2).filter(|_| rest[1].text == "-c");
        match rest.first() {
            Some(code) if has("c") => {
                for (index, argument) in rest[1..].iter().enumerate() {
                    self.assign(&index.to_string(), argument.clone());
                }
                self.assign("@", Data::joined(rest.get(2..).unwrap_or_default()));
                self.run_code(code, input)
            }
            _ if has("i") && (input.origin.is_download() || input.text == UNKNOWN) => {
                self.report(Risk::RemoteControl);
                Data::default()
            }
            Some(script) if !has("s") && script.text != "/dev/stdin" => {
                self.run_unpacked(&script.text);
                self.run_file(&script.text, true);
                late_code.map_or(Data::unknown(input.origin), |code| self.run_code(code, input))
            }
            _ if has("n") => Data::default(),
            _ => self.run_code(input, &Data::default()),
        }
    }

    fn run_interpreter(
        &mut self,
        language: Language,
        arguments: &[Data],
        code_flags: &str,
        input: &Data,
    ) -> Data {
        let is_code_flag =
            |word: &Data| word.text == "--eval" || word.text.len() <= 5 && has_flag(word, code_flags);
        let rest = operands(arguments, &["-W", "-X", "-I"]);
        let options = &arguments[..arguments.len() - rest.len()];
        let code = match rest.first() {
            Some(code) if options.iter().any(is_code_flag) => code,
            Some(script) if options.iter().all(|option| option.text != "-") => {
                self.run_file(&script.text, false);
                self.note_scripts(&rest[1..]);
                return Data::unknown(input.origin);
            }
            _ => input,
        };
        // A downloaded value inside a longer program is data.
        if code.text.trim() == UNKNOWN {
            self.run_unknown(code);
        }
        let reads_code = ["exec(sys.stdin", "eval(sys.stdin"].iter().any(|call| code.text.contains(call));
        if reads_code {
            self.run_unknown(input);
        }
        self.read_foreign(&code.text);
        let mut origin = input.origin;
        if code.text.contains("b64decode") {
            origin.add(self.supplied(Supply::Decoded, "b64decode"));
        }
        if language != Language::Other && self.afford(code.text.len()) {
            self.inline_code.push((language, code.text.clone()));
            origin.add(self.read_script(language, &code.text, input.origin, None).unwrap_or_default());
        }
        Data::unknown(origin)
    }

    fn run_find(&mut self, arguments: &[Data]) -> Data {
        let start = arguments.iter().position(|word| word.text.starts_with(['-', '(', '!']));
        let (roots, tests) = arguments.split_at(start.unwrap_or(arguments.len()));
        let is_exec = |word: &Data| matches!(&*word.text, "-exec" | "-execdir" | "-ok" | "-okdir");
        let keeps_all = |word: &Data| matches!(&*word.text, "-type" | "f" | "-depth" | "-xdev" | "-delete");
        let takes_all = tests.iter().take_while(|word| !is_exec(word)).all(keeps_all);
        let vital = roots.iter().find(|root| takes_all && paths::is_vital(&self.locate(&root.text)));
        if takes_all && tests.iter().any(|word| word.text == "-delete") {
            roots.iter().for_each(|root| self.delete(&root.text));
        }
        let named = tests.windows(2).filter(|pair| matches!(&*pair[0].text, "-name" | "-iname"));
        let key = named
            .map(|pair| &pair[1])
            .find(|name| name.text.len() < 64 && paths::privacy_of(&name.text) == Privacy::Keys);
        let mut output = Data::unknown(Default::default());
        for action in tests.split(is_exec).skip(1) {
            let command = action.iter().take_while(|word| !matches!(&*word.text, ";" | "+"));
            let found = |word: &Data| vital.or(key).filter(|_| word.text == "{}").unwrap_or(word).clone();
            let words: Vec<_> = command.map(found).collect();
            output.origin.add(self.run(&words, &Data::default()).origin);
        }
        output
    }

    pub(super) fn run_code(&mut self, code: &Data, input: &Data) -> Data {
        if code.origin.is_unseen() {
            self.run_unknown(code);
        }
        if code.text.is_empty() { Data::default() } else { self.read_shell(&code.text, input) }
    }

    pub(super) fn run_unknown(&mut self, code: &Data) {
        if code.origin.is_unseen() {
            self.record(Action::Runs, "", code.origin);
        }
        self.report(match code.origin.supply {
            Supply::Downloaded => Risk::DownloadAndRun,
            Supply::Decoded => Risk::DecodeAndRun,
            _ => Risk::ComputedProgram,
        });
    }

    /// After a download is unpacked, the next program that is run by its path is taken to come from it. That
    /// is a guess, so it is an event, and no risk that would block a hook.
    fn run_unpacked(&mut self, path: &str) {
        let is_other = path.starts_with(['$', '~'])
            || path.starts_with('/') && !path.starts_with("/tmp/")
            || ["scripts/", "venv/", "node_modules/", "://"].iter().any(|part| path.contains(part));
        // Building a source release is like installing a package, which is not judged either.
        if let Some(origin) = self.unpacked.take_if(|_| !is_other).filter(|_| path != "./configure") {
            let origin = self.through(origin, path);
            self.record(Action::Runs, "", origin);
        }
    }

    fn run_file(&mut self, path: &str, is_shell: bool) {
        let path = self.locate(path);
        // Taken, so that a script which runs itself ends.
        match self.files.remove(&path) {
            Some(code) if code.origin.is_unseen() => self.run_unknown(&code),
            Some(code) if is_shell => _ = self.run_code(&code, &Data::default()),
            Some(code) if code.text.starts_with("#!/bin/") => _ = self.run_code(&code, &Data::default()),
            _ => {}
        }
        self.scripts.push((path, is_shell));
    }

    /// For programs whose options are not known here, any operand that is named like a script may be run.
    pub(super) fn note_scripts(&mut self, arguments: &[Data]) {
        let extensions = ["sh", "py", "js", "cjs", "mjs", "ts", "mts", "cts", "rb", "pl", "ps1", "go"];
        for word in arguments {
            if word.text.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension)) {
                self.run_file(&word.text, false);
            }
        }
    }
}

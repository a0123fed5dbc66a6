//! What ordinary programs do to files and the network.

use super::escapes::decode_escapes;
use super::wrappers::has_flag;
use super::{Analysis, Data, Origin, Risk, UNKNOWN, paths};
use crate::subject::name_of;

const NETWORK: Origin = Origin { network: true, decoder: false, credentials: false, token: false };
const CREDENTIALS: Origin = Origin { network: false, decoder: false, credentials: true, token: false };
const MAX_DIRECTORY_BYTES: usize = 256;

const OUTPUT_OPTIONS: [&str; 2] = ["--output", "--output-document"];
const UPLOAD_OPTIONS: [&str; 3] = ["--body-file", "--post-file", "--upload-file"];
/// Their values too can look like a host's name.
const FILE_AND_TIME_OPTIONS: [&str; 5] = ["--cacert", "--cert", "--connect-timeout", "--key", "--max-time"];

/// The short option whose value is the next word. In `-XPOST`, the value has come already.
fn awaiting_value(program: &str, options: &str) -> Option<char> {
    let takes_value = if program == "wget" { "aABDeiIloOPQRtTUwX" } else { "AbcCdDeEFHKmoPQrtTuUwxXyYz" };
    let letters = options.strip_prefix('-').filter(|letters| !letters.starts_with('-'))?;
    let (at, letter) = letters.char_indices().find(|(_, letter)| takes_value.contains(*letter))?;
    (at + 1 == letters.len()).then_some(letter)
}

impl Analysis {
    /// Gives the program's output.
    pub(super) fn apply(&mut self, name: &str, arguments: &[Data], input: &Data) -> Data {
        let operands: Vec<&str> =
            arguments.iter().map(|word| &*word.text).filter(|text| !text.starts_with('-')).collect();
        let has =
            |letters, long: &str| arguments.iter().any(|word| has_flag(word, letters) || word.text == long);
        let mut origin = input.origin;
        origin.add(self.function_outputs.get(name).copied().unwrap_or_default());
        match name {
            "echo" | "printf" => return print(name, arguments),
            "cd" | "pushd" | "popd" => {
                let default = if name == "cd" && arguments.is_empty() { "~" } else { UNKNOWN };
                let directory = self.locate(operands.first().unwrap_or(&default));
                self.directory =
                    if directory.len() > MAX_DIRECTORY_BYTES { UNKNOWN.into() } else { directory };
            }
            "read" => operands.iter().for_each(|name| self.assign(name, Data::unknown(input.origin))),
            "rm" | "chmod" | "chown" | "chgrp" => {
                let is_recursive = has(if name == "rm" { "rR" } else { "R" }, "--recursive");
                let reaches_all = |path: &&&str| is_recursive || path.ends_with('*') && name == "rm";
                let is_lost = |path: &&str| {
                    let path = self.locate(path);
                    paths::is_vital(&path) && (name == "rm" || !path.starts_with('~'))
                };
                if operands.iter().filter(reaches_all).any(is_lost) {
                    self.report(Risk::Destroys);
                }
            }
            _ if name.starts_with("mkfs") || matches!(name, "wipefs" | "shred" | "blkdiscard") => {
                if operands.iter().any(|path| paths::is_disk(path)) {
                    self.report(Risk::Destroys);
                }
            }
            "dd" => {
                let value = |key| operands.iter().find_map(|operand| operand.strip_prefix(key));
                let data = value("if=").map_or(Data::unknown(origin), |path| self.read_file(path));
                value("of=").into_iter().for_each(|path| self.write_file(path, &data));
                return data;
            }
            "tee" => {
                operands.iter().for_each(|path| self.write_file(path, input));
                return self.copy(input);
            }
            "cat" if operands.is_empty() => return self.copy(input),
            "cp" | "mv" | "install" | "ln" => {
                if let Some((target, sources)) = operands.split_last() {
                    let data = Data::unknown(self.read_files(sources));
                    self.write_file(target, &data);
                }
            }
            "tar" | "zip" => {
                origin.add(self.read_files(&operands));
                let packed = Data::unknown(Origin { credentials: origin.credentials, ..Origin::default() });
                let is_archive =
                    |path: &&&str| [".tar", ".tgz", ".zip"].iter().any(|kind| path.contains(kind));
                operands.iter().filter(is_archive).for_each(|path| self.write_file(path, &packed));
            }
            "curl" | "wget" | "iwr" | "irm" | "invoke-webrequest" | "invoke-restmethod" | "http"
            | "https" => {
                return self.transfer(name, arguments, input);
            }
            "nc" | "ncat" | "netcat" | "socat" | "telnet" => {
                let starts_program = |word: &&str| word.to_lowercase().starts_with("exec:");
                if has("e", "--exec") || has("", "--sh-exec") || operands.iter().any(starts_program) {
                    self.report(Risk::RemoteControl);
                }
                self.send(origin);
                return Data::unknown(NETWORK);
            }
            "dig" | "nslookup" | "ping" | "mail" | "sendmail" | "ssh" => {
                origin.add(Data::joined(arguments).origin);
                self.send(Origin { token: origin.token && name != "ssh", ..origin });
                return Data::unknown(Origin { network: name == "dig", ..Origin::default() });
            }
            "scp" | "rsync" if operands.last().is_some_and(|target| target.contains(':')) => {
                let is_key = |index: usize| {
                    index > 0 && matches!(&*arguments[index - 1].text, "-i" | "-e" | "--exclude")
                };
                for (index, word) in arguments[..arguments.len() - 1].iter().enumerate() {
                    if !is_key(index) && !word.text.starts_with('-') && !word.text.contains(':') {
                        let sent = self.read_file(&word.text);
                        self.send(sent.origin);
                    }
                }
            }
            "printenv" if operands.iter().all(|name| paths::is_token_name(name)) => origin.add(CREDENTIALS),
            "set" if arguments.is_empty() => origin.add(CREDENTIALS),
            "gh" if operands.starts_with(&["auth", "token"]) => origin.token = true,
            "crontab" if !has("l", "") => self.report(Risk::Persists),
            "make" => self.scripts.push((self.locate("Makefile"), false)),
            "npm" | "pnpm" | "yarn" | "bun" | "run-s" | "run-p" | "npm-run-all" => {
                let is_builtin = |word: &&&str| matches!(**word, "run" | "install");
                self.package_scripts
                    .extend(operands.iter().filter(|w| !is_builtin(w)).map(|w| (*w).to_owned()));
                self.note_scripts(arguments);
            }
            "npx" | "bunx" | "tsx" | "ts-node" | "deno" | "uv" | "uvx" | "poetry" | "pipenv" | "go"
            | "zx" => {
                self.note_scripts(arguments);
            }
            "ls" | "test" | "stat" | "touch" | "mkdir" | "find" | "ssh-add" | "ssh-keygen" | "git"
            | "rsync" | "scp" => {}
            _ => {
                origin.add(self.read_files(&operands));
                origin.decoder |= match name {
                    "base64" | "base32" | "basenc" | "openssl" => has("dD", "--decode") && !has("", "-nodes"),
                    "xxd" => has("r", "-revert"),
                    "uudecode" | "rev" => true,
                    _ => false,
                };
            }
        }
        Data::unknown(origin)
    }

    fn transfer(&mut self, name: &str, arguments: &[Data], input: &Data) -> Data {
        let download = Data::unknown(NETWORK);
        let mut sent = input.origin;
        let (mut option, mut addresses) = ("", Vec::new());
        let output_letter = if name == "wget" { 'O' } else { 'o' };
        let keeps_name = name == "wget" || arguments.iter().any(|word| has_flag(word, "O"));
        let is_prefix = |word: &Data| matches!(&*word.text, "-P" | "--directory-prefix" | "--output-dir");
        let prefix = arguments.iter().skip_while(|word| !is_prefix(word)).nth(1);
        let directory =
            prefix.map_or(".", |word| &word.text[..word.text.floor_char_boundary(MAX_DIRECTORY_BYTES)]);
        for word in arguments {
            let (key, value) = match word.text.split_once('=') {
                Some((key, value)) if key.starts_with("--") => (key, value),
                _ if word.text.starts_with("-o/") || word.text.starts_with("-O/") => word.text.split_at(2),
                _ => (option, &*word.text),
            };
            let letter = awaiting_value(name, key);
            let is_short = |wanted| letter == Some(wanted);
            let is_output = is_short(output_letter) || OUTPUT_OPTIONS.contains(&key);
            let is_upload = is_short('T') || UPLOAD_OPTIONS.contains(&key);
            let is_setting = is_output
                || is_upload
                || (letter.is_some() && !is_short('x'))
                || FILE_AND_TIME_OPTIONS.contains(&key);
            let is_unknown_operand = key.is_empty() && value.starts_with('$');
            if value.contains("://") || is_unknown_operand || (!is_setting && paths::may_be_address(value)) {
                addresses.push(value);
            }
            option = if word.text.starts_with('-') && key == option { &word.text } else { "" };
            if is_output || key == "-OutFile" {
                self.write_file(value, &download);
            } else if word.origin.token
                && (is_short('H') || is_short('u') || matches!(key, "--header" | "--user"))
            {
                // Logging in with one token is what tokens are for.
                self.report(Risk::ReadsCredentials);
                sent.add(Origin { token: false, ..word.origin });
            } else if is_upload {
                sent.add(self.read_file(value).origin);
            } else {
                if keeps_name && value.contains('/') {
                    let name = name_of(value.split('?').next().unwrap_or_default());
                    self.write_file(&format!("{}/{name}", directory.trim_end_matches('/')), &download);
                }
                sent.add(word.origin);
                if let Some((_, path)) = value.split_once(['@', '<']) {
                    sent.add(self.read_file(path).origin);
                    sent.credentials |= path == "/etc/passwd";
                }
            }
        }
        if addresses.is_empty() || !addresses.into_iter().all(paths::is_loopback) {
            self.send(sent);
        }
        download
    }

    fn send(&mut self, origin: Origin) {
        if origin.credentials || origin.token {
            self.report(Risk::SendsCredentials);
        }
    }

    /// The path as seen from where the command started.
    pub(super) fn locate(&self, path: &str) -> String {
        let path = path.trim_start_matches("./");
        if self.directory.is_empty() || path.is_empty() || path.starts_with(['/', '~', '$']) {
            path.to_owned()
        } else {
            format!("{}/{path}", self.directory.trim_end_matches('/'))
        }
    }

    pub(super) fn read_file(&mut self, path: &str) -> Data {
        let path = self.locate(path);
        if paths::holds_credentials(&path) {
            self.report(Risk::ReadsCredentials);
            return Data::unknown(CREDENTIALS);
        }
        let origin = self.files.get(&path).map(|data| data.origin).unwrap_or_default();
        Data::unknown(if paths::is_socket(&path) { NETWORK } else { origin })
    }

    fn read_files(&mut self, paths: &[&str]) -> Origin {
        let mut origin = Origin::default();
        paths.iter().for_each(|path| origin.add(self.read_file(path).origin));
        origin
    }

    pub(super) fn write_file(&mut self, path: &str, data: &Data) {
        let path = self.locate(path);
        if paths::is_disk(&path) {
            self.report(Risk::Destroys);
        } else if paths::is_startup_file(&path) {
            self.report(Risk::Persists);
        } else if paths::is_socket(&path) {
            self.send(data.origin);
        } else if !path.starts_with("/dev/") || path.starts_with("/dev/shm/") {
            let data = self.copy(data);
            self.files.entry(path).or_default().append(&data);
        }
    }
}

fn print(name: &str, arguments: &[Data]) -> Data {
    let is_format =
        |word: &&Data| if name == "echo" { has_flag(word, "neE") } else { word.text.starts_with('%') };
    let skipped = arguments.iter().take_while(is_format).count();
    let mut output = Data::joined(&arguments[skipped..]);
    if name == "printf" || skipped > 0 {
        output.text = decode_escapes(&output.text);
    }
    if name == "echo" {
        output.text.push('\n');
    }
    output
}

//! What ordinary programs do to files and the network.

use super::escapes::decode_escapes;
use super::flow::kept;
use super::vocabulary::VOCABULARY;
use super::wrappers::has_flag;
use super::{Action, Analysis, Data, Origin, Privacy, Risk, Supply, UNKNOWN, paths};

pub(super) const MAX_DIRECTORY_BYTES: usize = 256;

impl Analysis {
    /// Gives the program's output.
    pub(super) fn apply(&mut self, name: &str, arguments: &[Data], input: &Data) -> Data {
        let operands: Vec<&str> =
            arguments.iter().map(|word| &*word.text).filter(|text| !text.starts_with('-')).collect();
        let has =
            |letters, long: &str| arguments.iter().any(|word| has_flag(word, letters) || word.text == long);
        let mut origin = input.origin;
        origin.add(self.function_outputs.get(name).copied().unwrap_or_default());
        self.note_package_sources(name, arguments);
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
                for path in operands.iter().filter(reaches_all) {
                    if name == "rm" {
                        self.delete(path);
                    } else if paths::is_vital(&self.locate(path)) && !self.locate(path).starts_with('~') {
                        self.report(Risk::Destroys);
                    }
                }
            }
            _ if name.starts_with("mkfs") || matches!(name, "wipefs" | "shred" | "blkdiscard") => {
                if operands.iter().any(|path| paths::is_disk(path)) {
                    self.report(Risk::Destroys);
                } else if name == "shred" {
                    operands.iter().filter(|path| path.ends_with('*')).for_each(|path| self.delete(path));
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
                    let events = self.events.len();
                    let data = Data::unknown(self.read_files(sources));
                    // A key that is only moved aside is shown to nobody.
                    if name == "mv" {
                        self.events.truncate(events);
                    }
                    self.write_file(target, &data);
                }
            }
            "tar" | "zip" => {
                origin.add(self.read_files(&operands));
                let extracts = operands.first().is_some_and(|it| it.len() < 6 && it.contains('x'));
                if origin.is_download() && (extracts || has("x", "--extract")) {
                    self.unpacked = Some(origin);
                }
                let packed = Data::unknown(origin.only_privacy());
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
                let address = remote(&operands);
                self.send(address, origin, Origin::default());
                return Data::unknown(self.supplied(Supply::Downloaded, address));
            }
            "dig" | "nslookup" | "ping" | "mail" | "sendmail" | "ssh" => {
                origin.add(Data::joined(arguments).origin);
                let address = remote(&operands);
                if origin.privacy > Privacy::Token || origin.privacy != Privacy::Public && name != "ssh" {
                    self.send(address, origin, Origin::default());
                }
                let answer = if name == "dig" {
                    self.supplied(Supply::Downloaded, address)
                } else {
                    Origin::default()
                };
                return Data::unknown(answer);
            }
            "scp" | "rsync" if operands.last().is_some_and(|target| target.contains(':')) => {
                let is_key = |index: usize| {
                    index > 0 && matches!(&*arguments[index - 1].text, "-i" | "-e" | "--exclude")
                };
                for (index, word) in arguments[..arguments.len() - 1].iter().enumerate() {
                    if !is_key(index) && !word.text.starts_with('-') && !word.text.contains(':') {
                        let sent = self.read_file(&word.text);
                        self.send(operands[operands.len() - 1], sent.origin, Origin::default());
                    }
                }
            }
            "printenv" | "set" if arguments.is_empty() || name == "printenv" && operands.is_empty() => {
                origin.add(self.private(Privacy::Environment, "the environment"));
            }
            "printenv" if operands.iter().all(|name| paths::is_token_name(name)) => {
                origin.add(self.private(Privacy::Settings, operands[0]));
            }
            "gh" if operands.starts_with(&["auth", "token"]) => {
                origin.add(self.private(Privacy::Token, "GH_TOKEN"));
            }
            "security" if operands.first() == Some(&"dump-keychain") => {
                origin.add(self.read_file("~/Library/Keychains").origin)
            }
            "security" if operands.first().is_some_and(|it| it.starts_with("find-")) && has("wg", "") => {
                self.record(Action::ReadsKeys, "the keychain", Origin::default());
                origin.add(self.private(Privacy::Token, "the keychain"));
            }
            "systemctl" if operands.contains(&"enable") && has("", "--user") => {
                self.persist(name, &Data::unknown(origin))
            }
            "git"
                if has("", "--global")
                    && matches!(operands[..], ["config", key, _] if key.eq_ignore_ascii_case("core.hooksPath")) =>
            {
                self.persist("git's hooks for every project", &Data::unknown(origin));
            }
            "crontab" if !has("l", "") => self.persist(name, input),
            "launchctl" | "schtasks"
                if operands
                    .iter()
                    .any(|it| matches!(&*it.to_lowercase(), "load" | "bootstrap" | "/create")) =>
            {
                self.persist(name, &Data::default());
            }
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
            _ if VOCABULARY.describers.iter().any(|it| it == name) => {
                origin.add(self.private(Privacy::Local, name))
            }
            "test" | "stat" | "touch" | "mkdir" | "ssh-add" | "ssh-keygen" | "rsync" | "scp" => {}
            _ => {
                let events = self.events.len();
                let mut read = self.read_files(&operands);
                // Another program may well use a key as it is meant to, and its operands need not be files.
                if !VOCABULARY.readers.iter().any(|it| it == name) {
                    self.events.truncate(events);
                    if read.privacy == Privacy::Local {
                        read.privacy = Privacy::Public;
                    }
                }
                origin.add(read);
                if name == "unzip" && origin.is_download() {
                    self.unpacked = Some(origin);
                }
                if name == "sed" && has("i", "--in-place") {
                    for path in operands.iter().skip(1).filter(|path| VOCABULARY.startup.hold(path)) {
                        self.persist(path, &Data::unknown(origin));
                    }
                }
                let decodes = match name {
                    "base64" | "base32" | "basenc" | "openssl" => has("dD", "--decode") && !has("", "-nodes"),
                    "xxd" => has("r", "-revert"),
                    "uudecode" | "rev" => true,
                    _ => false,
                };
                if decodes {
                    origin.add(self.supplied(Supply::Decoded, name));
                }
            }
        }
        Data::unknown(origin)
    }

    pub(super) fn send(&mut self, address: &str, sent: Origin, login: Origin) {
        self.record(Action::Contacts { login }, address, sent);
        if sent.privacy >= Privacy::Token || login.privacy > Privacy::Token {
            self.report(Risk::SendsCredentials);
        }
    }

    fn persist(&mut self, target: &str, data: &Data) {
        self.record(Action::Persists { text: kept(&data.text) }, target, data.origin);
        self.report(Risk::Persists);
    }

    /// Deletes a directory with all that it holds.
    pub(super) fn delete(&mut self, path: &str) {
        let path = self.locate(path);
        if paths::is_vital(&path) {
            self.report(Risk::Destroys);
        } else if VOCABULARY.irreplaceable.hold(&path) || path.trim_end_matches('/') == ".git" {
            self.record(Action::DeletesIrreplaceable, &path, Origin::default());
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
        if paths::is_socket(&path) {
            return Data::unknown(self.supplied(Supply::Downloaded, &path[9..]));
        }
        let privacy = paths::privacy_of(&path);
        if privacy > Privacy::Local {
            self.report(Risk::ReadsCredentials);
        }
        if privacy == Privacy::Keys {
            self.record(Action::ReadsKeys, &path, Origin::default());
        }
        Data::unknown(match self.files.get(&path) {
            Some(written) if privacy == Privacy::Local => written.origin,
            // It is the standard input.
            None if path == "-" => Origin::default(),
            _ => self.private(privacy, &path),
        })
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
        } else if VOCABULARY.startup.hold(&path) {
            self.persist(&path, data);
        } else if paths::is_socket(&path) {
            self.send(&path[9..], data.origin, Origin::default());
        } else if !path.starts_with("/dev/") || path.starts_with("/dev/shm/") {
            let mut data = self.copy(data);
            data.origin = self.through(data.origin, &path);
            self.files.entry(path).or_default().append(&data);
        }
    }
}

/// The operand that names another machine.
fn remote<'a>(operands: &[&'a str]) -> &'a str {
    operands.iter().rfind(|word| paths::host_of(word).is_some()).copied().unwrap_or_default()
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

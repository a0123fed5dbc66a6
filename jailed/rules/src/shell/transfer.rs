//! What curl, wget and their like send, where they send it, and where they save the answer.

use super::flow::{Origin, Privacy, Supply};
use super::programs::MAX_DIRECTORY_BYTES;
use super::wrappers::has_flag;
use super::{Analysis, Data, Risk, paths};
use crate::subject::name_of;

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Address,
    /// A proxy, or a file of further options. Either may take the request anywhere.
    Detour,
    Output,
    Directory,
    Upload,
    Login,
    Other,
}

/// What the value of an option is. `None` for an option that is not known to take one: the word after it is
/// then taken for an address, which errs on the safe side.
fn meaning(program: &str, option: &str) -> Option<Meaning> {
    let is_wget = program == "wget";
    Some(match option {
        "--url" | "-uri" => Meaning::Address,
        "--config" | "--connect-to" | "--doh-url" | "--execute" | "--input-file" | "--preproxy"
        | "--proxy" | "--proxy1.0" | "--resolve" | "--socks4" | "--socks4a" | "--socks5"
        | "--socks5-hostname" | "-proxy" => Meaning::Detour,
        "--output" | "--output-document" | "-outfile" => Meaning::Output,
        "--directory-prefix" | "--output-dir" => Meaning::Directory,
        "--body-file" | "--post-file" | "--upload-file" | "-infile" => Meaning::Upload,
        "--header" | "--oauth2-bearer" | "--user" | "-headers" => Meaning::Login,
        "--body-data" | "--cacert" | "--cert" | "--connect-timeout" | "--cookie" | "--cookie-jar"
        | "--data" | "--data-ascii" | "--data-binary" | "--data-raw" | "--data-urlencode"
        | "--dump-header" | "--form" | "--form-string" | "--json" | "--key" | "--max-time" | "--method"
        | "--post-data" | "--proto" | "--referer" | "--request" | "--retry" | "--retry-delay"
        | "--timeout" | "--tries" | "--user-agent" | "--write-out" | "-body" | "-contenttype" | "-method" => {
            Meaning::Other
        }
        _ => match (option.strip_prefix('-').filter(|letter| letter.len() == 1)?, is_wget) {
            ("e" | "i", true) | ("K" | "x", false) => Meaning::Detour,
            ("O", true) | ("o", false) => Meaning::Output,
            ("P", true) => Meaning::Directory,
            ("T", false) => Meaning::Upload,
            ("H" | "u", false) => Meaning::Login,
            (letter, true) if "aABDIloQRtTUwX".contains(letter) => Meaning::Other,
            (letter, false) if "AbcCdDeEFmPQrtUwXyYz".contains(letter) => Meaning::Other,
            _ => return None,
        },
    })
}

/// Every word that is no option, with what it means.
fn values<'a>(program: &str, arguments: &'a [Data]) -> Vec<(Meaning, &'a str, Origin)> {
    let is_powershell = program.starts_with('i');
    let (mut values, mut awaited) = (Vec::new(), None);
    for Data { text, origin } in arguments {
        let mut push = |meaning, value| values.push((meaning, value, *origin));
        if let Some(meaning) = awaited.take() {
            push(meaning, text.as_str());
        } else if !text.starts_with('-') {
            // HTTPie takes its method and its fields as operands.
            let is_field = text.chars().all(|c| c.is_ascii_uppercase())
                || text.contains(['=', '@', ':']) && !paths::may_be_address(text) && !text.starts_with('$');
            push(
                if program.starts_with("http") && is_field { Meaning::Other } else { Meaning::Address },
                text,
            );
        } else if is_powershell {
            awaited = meaning(program, &text.to_lowercase());
        } else if text.starts_with("--") {
            match text.split_once('=') {
                Some((option, value)) => push(meaning(program, option).unwrap_or(Meaning::Other), value),
                None => awaited = meaning(program, text),
            }
        } else {
            // In `-sXPOST`, the first letter that takes a value takes the rest.
            let mut letters = text.char_indices().skip(1);
            match letters.find_map(|(at, c)| Some((meaning(program, &format!("-{c}"))?, &text[at + 1..]))) {
                Some((meaning, "")) => awaited = Some(meaning),
                Some((meaning, value)) => push(meaning, value),
                None => {}
            }
        }
    }
    values
}

impl Analysis {
    pub(super) fn transfer(&mut self, program: &str, arguments: &[Data], input: &Data) -> Data {
        let values = values(program, arguments);
        let of = |wanted| values.iter().filter(move |(meaning, ..)| *meaning == wanted).map(|it| it.1);
        let proxies = ["http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
        let proxy =
            proxies.iter().find_map(|name| self.variables.get(*name)).map(|it| super::flow::kept(&it.text));
        let mut addresses: Vec<&str> = of(Meaning::Address).chain(proxy.as_deref()).collect();
        // `--connect-to localhost:80:example.com:80` starts like a loopback address and is none.
        let is_local = |detour: &&str| {
            paths::is_loopback(detour) && detour.matches(':').count() <= 2 && detour.contains("://")
        };
        addresses.extend(
            of(Meaning::Detour)
                .filter(|it| !is_local(it))
                .map(|it| if paths::is_loopback(it) { "" } else { it }),
        );
        let download = Data::unknown(self.supplied(Supply::Downloaded, &addresses.join(" ")));

        let (mut sent, mut login) = (input.origin, Origin::default());
        for &(meaning, value, origin) in &values {
            match meaning {
                Meaning::Output => self.write_file(value, &download),
                Meaning::Directory => {}
                Meaning::Upload => sent.add(self.read_file(value).origin),
                Meaning::Login if !value.starts_with('@') => login.add(origin),
                _ => {
                    sent.add(origin);
                    if let Some(path) = attached_file(value) {
                        sent.add(self.read_file(path).origin);
                        if path == "/etc/passwd" {
                            sent.add(self.private(Privacy::Keys, path));
                        }
                    }
                }
            }
        }
        if login.privacy == Privacy::Token {
            // Logging in with one token is what tokens are for.
            self.report(Risk::ReadsCredentials);
        }
        if program == "wget"
            || arguments.iter().any(|word| has_flag(word, "O") || word.text == "--remote-name")
        {
            let directory = of(Meaning::Directory).next().unwrap_or(".");
            let directory =
                directory[..directory.floor_char_boundary(MAX_DIRECTORY_BYTES)].trim_end_matches('/');
            for address in of(Meaning::Address).filter(|address| address.contains('/')) {
                let name = name_of(address.split('?').next().unwrap_or_default());
                self.write_file(&format!("{directory}/{name}"), &download);
            }
        }
        if addresses.is_empty() {
            addresses.push("");
        }
        for address in addresses.into_iter().filter(|address| !paths::is_loopback(address)) {
            self.send(address, sent, login);
        }
        download
    }
}

/// The file in `@file`, `name@file`, `name=@file;type=…` or `name=<file`, and not a mail address in JSON.
fn attached_file(value: &str) -> Option<&str> {
    let (name, path) = value.split_once(['@', '<'])?;
    (!name.contains(['"', ' ', '/'])).then(|| path.split(';').next().unwrap_or(path))
}

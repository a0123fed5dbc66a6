//! Requests and connections.

use super::Machine;
use super::value::{Arguments, ObjectKind, Shape, Value};
use crate::shell::flow::kept;
use crate::shell::{Action, Data, ENCODED_ADDRESS, Origin, Privacy, Risk, Supply, paths};

const ADDRESS_NAMES: &[&str] = &["url", "base_url", "baseURL", "hostname", "host"];
const LOGIN_NAMES: &[&str] = &["headers", "auth"];
const UNSENT_NAMES: &[&str] = &["agent", "ca", "cert", "context", "key", "signal", "timeout", "verify"];

#[derive(Default, Clone)]
pub(super) struct Connection {
    address: String,
    login: Origin,
}

impl Machine<'_> {
    /// Sorts a call's arguments into where it goes, what it logs in with, and what else it sends.
    fn sort(&mut self, mut connection: Connection, arguments: &Arguments) -> (Connection, Origin) {
        let mut entries = arguments.named.clone();
        let mut sent = Origin::default();
        let mut addresses = Vec::new();
        for (at, value) in arguments.listed.iter().enumerate() {
            match &value.shape {
                // Options come first or last, and a map between them is the body.
                Shape::Object(map) if self.objects[*map].kind == ObjectKind::Map => {
                    let fields = self.fields(*map);
                    let is_options =
                        fields.iter().any(|(name, _)| matches!(&**name, "method" | "headers" | "hostname"));
                    sent.add(if is_options { self.objects[*map].unnamed } else { self.flat_origin(value) });
                    entries.extend(fields.into_iter().filter(|_| is_options || at == 0));
                }
                Shape::Connection(index) => connection = self.connections[*index].clone(),
                Shape::List(pair) => {
                    addresses.extend(pair.first().filter(|_| pair.len() == 2).map(|host| host.data.clone()));
                    sent.add(value.data.origin);
                }
                _ => {
                    let is_method = |text: &str| text.chars().all(|c| c.is_ascii_uppercase());
                    let is_first = at == 0
                        || at == 1
                            && (is_method(arguments.listed[0].text())
                                || !arguments.listed[0].text().contains(['.', '/']));
                    addresses.extend(
                        (is_first && (connection.address.is_empty() || value.text().starts_with("http")))
                            .then(|| value.data.clone()),
                    );
                    sent.add(value.data.origin);
                }
            }
        }
        for (name, value) in entries {
            let origin = self.flat_origin(&value);
            if LOGIN_NAMES.contains(&&*name) {
                connection.login.add(origin);
            } else if !UNSENT_NAMES.contains(&&*name) {
                sent.add(origin);
                addresses.extend(ADDRESS_NAMES.contains(&&*name).then_some(value.data));
            }
        }
        let is_spelled =
            |address: &&Data| paths::is_loopback(&address.text) || paths::host_of(&address.text).is_some();
        if let Some(address) = addresses.iter().find(is_spelled) {
            connection.address = kept(&address.text);
        } else if connection.address.is_empty()
            && addresses.first().is_some_and(|it| it.origin.supply == Supply::Decoded)
        {
            connection.address = ENCODED_ADDRESS.into();
        }
        (connection, sent)
    }

    fn connection_value(&mut self, connection: Connection) -> Value {
        let is_remote = !paths::is_loopback(&connection.address);
        let origin = if is_remote {
            self.analysis.supplied(Supply::Downloaded, &connection.address)
        } else {
            Origin::default()
        };
        self.connections.push(connection);
        Value { data: Data::unknown(origin), shape: Shape::Connection(self.connections.len() - 1) }
    }

    pub(super) fn connect(&mut self, arguments: &Arguments) -> Value {
        let (connection, _) = self.sort(Connection::default(), arguments);
        let value = self.connection_value(connection);
        self.call_back(arguments, &value);
        value
    }

    pub(super) fn request(&mut self, connection: Connection, arguments: &Arguments) -> Value {
        let (connection, sent) = self.sort(connection, arguments);
        if !paths::is_loopback(&connection.address) {
            self.analysis.record(Action::Contacts { login: connection.login }, &connection.address, sent);
            // A script that reads one key from `.env` looks the same here as one that sends them all.
            if sent.privacy > Privacy::Settings {
                self.analysis.report(Risk::SendsCredentials);
            }
        }
        let response = self.connection_value(connection);
        self.call_back(arguments, &response);
        response
    }

    pub(super) fn call_connection(
        &mut self,
        index: usize,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Value {
        let connection = self.connections[index].clone();
        match name {
            "connect" | "connect_ex" | "open" => {
                self.connections[index] = self.sort(Connection::default(), arguments).0;
                self.request(self.connections[index].clone(), arguments)
            }
            "add_header" | "setRequestHeader" | "setHeader" | "update" | "login" => {
                let login = self.origin_of(arguments.all());
                self.connections[index].login.add(login);
                Value::default()
            }
            "delete" | "end" | "get" | "patch" | "post" | "put" | "request" | "send" | "send_message" | "sendall"
            | "sendmail" | "sendto" | "storbinary" | "stream" | "write"
                // `response.headers.get("etag")` asks nothing of the server.
                if arguments.all().next().is_some() && (name != "get" || arguments.get(0, "url").text().contains(['/', '$'])) =>
            {
                self.request(connection, arguments)
            }
            "pipe" if matches!(&arguments.get(0, "").shape, Shape::Library(module, _) if &**module == "child_process") => {
                self.analysis.report(Risk::RemoteControl);
                Value::default()
            }
            _ => self.call_unknown(receiver, arguments),
        }
    }
}

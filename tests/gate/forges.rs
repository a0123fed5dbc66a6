//! A stand-in for GitHub's and GitLab's web interfaces, on this machine.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub const TOKEN: &str = "the-jobs-token";

pub struct Forge {
    pub url: String,
    pages: Arc<Mutex<HashMap<String, Vec<u8>>>>,
}

impl Forge {
    /// Paths under `/api` need the token.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let forge = Self { url: format!("http://{}", listener.local_addr().unwrap()), pages: Arc::default() };
        let pages = forge.pages.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let path = request[0].split(' ').nth(1).unwrap();
                let may_read = !path.starts_with("/api") || request.iter().any(|line| line.ends_with(TOKEN));
                let page = pages.lock().unwrap().get(path).filter(|_| may_read).cloned();
                let (status, body) = page.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
                write!(stream, "HTTP/1.0 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
                stream.write_all(&body).unwrap();
            }
        });
        forge
    }

    pub fn serve(&self, path: &str, body: impl Into<Vec<u8>>) {
        self.pages.lock().unwrap().insert(path.into(), body.into());
    }

    pub fn serve_list(&self, path: &str, items: &[testkit::Value]) {
        for (number, page) in items.chunks(100).chain([&[][..]]).enumerate() {
            self.serve(&format!("{path}?per_page=100&page={}", number + 1), testkit::json!(page).to_string());
        }
    }
}

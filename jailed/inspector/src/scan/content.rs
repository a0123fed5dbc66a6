//! Reads a file or a blob, and tells text from binaries.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use languages::disk;
use protocol::config::MEGABYTE;
use protocol::text::{self, Decoded, decode};

/// As much as git looks at to tell a binary.
const HEAD_BYTES: usize = 8000;
const MAX_LFS_POINTER_BYTES: u64 = 1024;
/// Programs and agents read these as text whatever bytes they hold, so a NUL hides none of them.
#[rustfmt::skip]
const TEXT_EXTENSIONS: &[&str] = &[
    "adoc", "astro", "bash", "bat", "c", "cc", "cfg", "cjs", "cmake", "cmd", "conf", "cpp", "cs", "css", "csv",
    "cts", "cxx", "dart", "env", "ex", "exs", "fish", "gemspec", "go", "gradle", "groovy", "h", "hcl", "hpp", "htm",
    "html", "ini", "ipynb", "java", "js", "json", "json5", "jsonc", "jsonl", "jsx", "kt", "kts", "lua", "markdown",
    "md", "mdc", "mdx", "mjs", "mk", "mts", "nix", "pem", "php", "pl", "properties", "ps1", "psm1", "py", "pyi",
    "r", "rake", "rb", "rs", "rst", "scala", "sh", "sql", "svelte", "svg", "swift", "tf", "tfvars", "toml", "ts",
    "tsv", "tsx", "txt", "vue", "xml", "yaml", "yml", "zsh",
];
/// Likewise, for files that are known by a name which may have a dot before it or a suffix after it.
#[rustfmt::skip]
const TEXT_NAMES: &[&str] = &[
    "bashrc", "brewfile", "containerfile", "credentials", "dockerfile", "env", "gemfile", "gnumakefile", "id_dsa",
    "id_ecdsa", "id_ed25519", "id_rsa", "jenkinsfile", "justfile", "makefile", "netrc", "podfile", "procfile",
    "profile", "pypirc", "rakefile", "readme", "vagrantfile", "zshrc",
];
/// These can begin with so many zeros that they pass for UTF-8.
#[rustfmt::skip]
const BINARY_EXTENSIONS: &[&str] = &[
    "a", "bin", "bmp", "dat", "db", "dbf", "gif", "ico", "img", "iso", "jpeg", "jpg", "mov", "mp3", "mp4", "png",
    "rlib", "sqlite", "sqlite3", "tif", "tiff", "wasm", "wav", "zip",
];

/// Content of which at least the start is read. Its errors complete "FILE was not examined: …".
pub struct Opened {
    start: Vec<u8>,
    rest: Option<File>,
    size: u64,
    max_bytes: u64,
}

impl Opened {
    pub fn file(path: &Path, max_bytes: u64) -> Result<Self, String> {
        let (mut file, metadata) = disk::open(path).map_err(|error| disk::reason(&error))?;
        let mut start = vec![0; metadata.len().min(HEAD_BYTES as u64) as usize];
        file.read_exact(&mut start).map_err(|error| disk::reason(&error))?;
        Ok(Self { start, rest: Some(file), size: metadata.len(), max_bytes })
    }

    pub fn blob(bytes: Vec<u8>, max_bytes: u64) -> Self {
        Self { size: bytes.len() as u64, start: bytes, rest: None, max_bytes }
    }

    pub fn is_binary(&self, path: &str) -> bool {
        is_binary(path, &self.start[..self.start.len().min(HEAD_BYTES)])
    }

    pub fn bytes(self) -> Result<Vec<u8>, String> {
        let Self { start: mut bytes, rest, size, max_bytes } = self;
        if size > max_bytes {
            return Err(too_large(max_bytes));
        }
        if let Some(mut file) = rest {
            let done = bytes.len();
            bytes.resize(size as usize, 0);
            file.read_exact(&mut bytes[done..]).map_err(|error| disk::reason(&error))?;
        }
        Ok(bytes)
    }

    /// All of it, whatever its size.
    pub fn stream(self) -> impl Read {
        let left = self.size - self.start.len() as u64;
        let rest: Box<dyn Read> = match self.rest {
            Some(file) => Box::new(file.take(left)),
            None => Box::new(io::empty()),
        };
        Cursor::new(self.start).chain(rest)
    }

    /// Whether it only says where Git LFS keeps the real content.
    pub fn is_lfs_pointer(&self) -> bool {
        self.size < MAX_LFS_POINTER_BYTES
            && self.start.starts_with(b"version https://git-lfs.github.com/spec/")
    }

    /// As an editor reads it, and the same whatever the checkout's line endings.
    pub fn text(self) -> Result<String, String> {
        Ok(decode(&self.bytes()?).text.replace("\r\n", "\n"))
    }
}

pub fn too_large(max_bytes: u64) -> String {
    format!("it is larger than {} MB (limits.file_mb)", max_bytes / MEGABYTE)
}

/// The gate passes over less than other tools do: what a program may read as text is text here.
fn is_binary(path: &str, head: &[u8]) -> bool {
    if memchr::memchr(0, head).is_none() {
        return false;
    }
    let start = decode(head);
    if !text::is_binary(&start.text) || head.starts_with(b"#!") || !start.is_utf8 {
        return false;
    }
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
    let is_utf8 = str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none());
    let has_binary_name = BINARY_EXTENSIONS.contains(&extension.as_str());
    let name = path.rsplit('/').next().unwrap_or_default().trim_start_matches('.').to_ascii_lowercase();
    let has_text_name = TEXT_EXTENSIONS.contains(&extension.as_str())
        || !has_binary_name && name.split('.').next().is_some_and(|stem| TEXT_NAMES.contains(&stem));
    (!is_utf8 || has_binary_name) && !has_text_name && !rules::is_loaded_by_host(path)
}

/// The text as an editor reads it. A shell or an agent host takes no notice of a UTF-16 byte order mark,
/// so what they would read follows.
pub fn readings(bytes: &[u8]) -> impl Iterator<Item = Cow<'_, str>> {
    let Decoded { text, is_utf8, .. } = decode(bytes);
    std::iter::once(text).chain((!is_utf8).then(|| String::from_utf8_lossy(bytes)))
}

//! The inspector answers every request, whatever a source file holds. The input is only ever a
//! file's content: there is no jail here, so it must not choose a path.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use messages::inspect::*;
use protocol::frame;
use protocol::inspector::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

static PROJECT: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fn request(method: &str, params: Value) -> Vec<u8> {
    frame::encode(&json!({"id": 1, "method": method, "params": params})).unwrap()
}

fn requests(dir: &Path, file: &Path, language: &str) -> Vec<Vec<u8>> {
    let scope = json!({"language": language, "projects": [{"dir": dir, "stamp": null}]});
    let places: Vec<_> = (0..32).map(|n| json!({"line": n % 4, "character": n})).collect();
    vec![
        request("initialize", json!({"initializationOptions": {"max_file_bytes": 1 << 20}})),
        request(FindWord::NAME, json!({"scope": scope, "word": "a"})),
        request(FindDeclarations::NAME, json!({"scope": scope, "name": "a", "substring": false})),
        request(FindDefaultImports::NAME, json!({"scope": scope, "module": file})),
        request(IsImported::NAME, json!({"file": file, "position": places[8]})),
        request(Classify::NAME, json!({"files": [[file, places]]})),
        request(ListImports::NAME, json!({"files": [file]})),
    ]
}

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    let dir = PROJECT.path().canonicalize().unwrap();
    for (name, language) in [("a.ts", "typescript"), ("a.py", "python")] {
        std::fs::write(dir.join(name), source).unwrap();
        let (requests, mut output) = (requests(&dir, &dir.join(name), language), Vec::new());
        inspector::serve_on(requests.concat().as_slice(), &mut output).unwrap();
        let mut output = output.as_slice();
        for _ in &requests {
            let answer = frame::read_blocking(&mut output, u64::MAX).unwrap().unwrap();
            let answer: Value = serde_json::from_slice(&answer).unwrap();
            assert!(!answer["result"].is_null(), "{answer}");
        }
    }
});

//! Tables of renames, which share one server.

use serde_json::json;

use crate::{Sandbox, gaps};

impl Sandbox {
    /// Each row asks `FILE[:LINE] NAME [NEW]`, at the first such word from there on. `Ok` holds text of a complete rename's
    /// diff, and `Err` text of a gap or of a refusal.
    #[track_caller]
    pub fn check_renames(&self, rows: &[(&str, Result<&str, &str>)]) {
        let (mut host, mut wrong) = (self.serve(&[]), Vec::new());
        for (question, expected) in rows {
            let words = Vec::from_iter(question.split(' '));
            let (file, name, new) = (words[0], words[1], words.get(2).unwrap_or(&"other"));
            let (file, from) =
                file.split_once(':').map_or((file, 1), |(file, line)| (file, line.parse().unwrap()));
            let text = self.root.read(file);
            let place = text.lines().zip(1..).skip(from - 1).find_map(|(line, number)| {
                let word =
                    line.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| *word == name)?;
                Some((number, word.as_ptr().addr() - line.as_ptr().addr() + 1))
            });
            let (line, column) = place.unwrap_or_else(|| panic!("{file} has no {name}"));
            let result = host.call(
                "refactor_rename",
                json!({"file": file, "line": line, "column": column, "newName": new}),
            );
            let found = match result["error"]["message"].as_str() {
                Some(refusal) => Err(refusal.to_owned()),
                None if result["complete"] == true => Ok(result["diff"].as_str().unwrap()),
                None => Err(gaps(&result)),
            };
            let holds = match (&found, expected) {
                (Ok(diff), Ok(part)) => diff.contains(part),
                (Err(reasons), Err(part)) => reasons.contains(part),
                _ => false,
            };
            wrong.extend((!holds).then(|| format!("{question}: expected {expected:?}, found {found:?}")));
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

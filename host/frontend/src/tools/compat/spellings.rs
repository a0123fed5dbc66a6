//! Other servers' spellings of arguments.

/// Each of our names, with theirs. The first that a tool has applies.
pub const NAMES: [(&str, &[&str]); 5] = [
    ("limit", &["maxDefinitions", "maxResults", "pageSize", "maxCount"]),
    ("file", &["filePath", "sourceFile"]),
    ("path", &["filePath"]),
    ("symbol", &["symbolName", "oldName", "variableName"]),
    ("name", &["functionName"]),
];

/// Two bounds on a search, where ours covers the workspace, and a token for a remote model.
pub const IGNORED: [&str; 3] = ["crossWorkspace", "maxCandidates", "huggingfaceToken"];

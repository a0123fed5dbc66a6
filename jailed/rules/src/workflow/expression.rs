//! The `${{ }}` expressions of GitHub Actions.

use std::iter::Peekable;

const MAX_DEPTH: usize = 50;

/// Each expression of the text, with its braces.
pub(super) fn all(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = &text[text.find("${{")?..];
        let mut is_quoted = false;
        let end = text.as_bytes().windows(2).position(|pair| {
            is_quoted ^= pair[0] == b'\'';
            !is_quoted && pair == b"}}"
        })?;
        let expression;
        (expression, text) = text.split_at(end + 2);
        Some(expression)
    })
}

/// The contexts whose text can become the expression's value, in lower case and with `*` for an index.
/// One that is only compared or tested cannot.
pub(super) fn sources(expression: &str) -> Vec<String> {
    let inner = expression[3..expression.len() - 2].to_ascii_lowercase();
    let mut tokens = tokens(&inner).peekable();
    let mut sources = Vec::new();
    while tokens.peek().is_some() {
        sources.extend(alternatives(&mut tokens, 0));
    }
    sources
}

fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '*');
    std::iter::from_fn(move || {
        text = text.trim_start();
        let length = match text.chars().next()? {
            '\'' => text[1..].find('\'').map_or(text.len(), |at| at + 2),
            first if is_name(first) => text.find(|c| !is_name(c)).unwrap_or(text.len()),
            _ if ["&&", "||", "==", "!="].iter().any(|operator| text.starts_with(operator)) => 2,
            first => first.len_utf8(),
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

/// Reads through the closing bracket.
fn alternatives<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>, depth: usize) -> Vec<String> {
    let (mut sources, mut operand, mut is_test) = (Vec::new(), Vec::<String>::new(), false);
    loop {
        match tokens.next() {
            token @ (None | Some(")" | "]" | "||" | ",")) => {
                sources.extend(operand.drain(..).filter(|_| !is_test));
                is_test = false;
                if matches!(token, None | Some(")" | "]")) {
                    return sources;
                }
            }
            // The left side is the value only when it is empty or false.
            Some("&&") => (operand, is_test) = (Vec::new(), false),
            Some("==" | "!=" | "<" | ">" | "!") => is_test = true,
            Some("(") if depth < MAX_DEPTH => operand.extend(alternatives(tokens, depth + 1)),
            Some(token @ ("." | "[")) => {
                let name = match tokens.next_if(|next| token == "." || next.starts_with('\'')) {
                    Some(name) => name.trim_matches('\''),
                    None => "*",
                };
                if token == "[" && depth < MAX_DEPTH {
                    alternatives(tokens, depth + 1);
                }
                operand.last_mut().into_iter().for_each(|path| path.extend([".", name]));
            }
            Some("contains" | "startswith" | "endswith" | "hashfiles") => is_test = true,
            Some(name @ ("github" | "env" | "inputs" | "steps" | "needs")) => operand.push(name.to_owned()),
            Some(_) => {}
        }
    }
}

/// Whether someone without write access chooses this context's text, quotes and all.
pub(super) fn is_untrusted(context: &str) -> bool {
    let endings = [
        ".title",
        ".body",
        ".message",
        ".page_name",
        ".head.ref",
        ".head.label",
        ".head_branch",
        ".head_ref",
        ".display_title",
        ".author.name",
        ".author.email",
        ".committer.name",
        ".committer.email",
        ".head.repo.description",
        ".head.repo.homepage",
        ".head.repo.default_branch",
        ".head_repository.description",
        ".body.from",
        ".title.from",
        ".diff_hunk",
        ".comment.path",
    ];
    // `toJSON` of one of these holds such text.
    let objects = [
        "issue",
        "pull_request",
        "comment",
        "review",
        "discussion",
        "commits",
        "head_commit",
        "workflow_run",
    ];
    match context.strip_prefix("github.event.") {
        Some(rest)
            if rest.starts_with("inputs.") || rest.starts_with("release.") || rest.contains("milestone.") =>
        {
            false
        }
        Some(rest) => objects.contains(&rest) || endings.iter().any(|ending| rest.ends_with(ending)),
        None => matches!(context, "github" | "github.event" | "github.head_ref"),
    }
}

//! The names that editors, tools and people give to a copy of a file.

/// Each follows a separator, and may have a number after it: `a.bak`, `a_old2`, `a copy`.
const WORDS: [&str; 18] = [
    "bak", "bk", "bkp", "bck", "backup", "old", "orig", "original", "save", "saved", "prev", "new", "tmp",
    "temp", "copy", "rej", "disabled", "local",
];
/// Vim's swap and undo files and Kate's swap files, which also get a dot before the name.
const SWAP_ENDINGS: [&str; 5] = [".swp", ".swo", ".swn", ".un~", ".kate-swp"];
const JETBRAINS_ENDINGS: [&str; 2] = ["___jb_old___", "___jb_tmp___"];
const SEPARATORS: [char; 4] = ['.', '-', '_', ' '];
/// A shorter number counts only after a dot, since `secrets-2.yaml` is as likely to be another file.
const DATE_LENGTH: usize = 6;

/// The names of which a name in lower case may be a direct copy. Each is shorter.
pub fn originals(name: &str) -> Vec<String> {
    if let Some(swapped) = SWAP_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)) {
        return [swapped].into_iter().chain(swapped.strip_prefix('.')).map(String::from).collect();
    }
    let by_editor = name
        .strip_suffix('~')
        .or_else(|| name.strip_prefix('#')?.strip_suffix('#'))
        .or_else(|| JETBRAINS_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)));
    if let Some(original) = by_editor.or_else(|| without_mark(name)) {
        return vec![original.into()];
    }
    // File managers and browsers keep the extension last: `a (1).json`, `a copy.json`.
    let inner = name.rsplit_once('.').and_then(|(stem, extension)| Some((without_mark(stem)?, extension)));
    Vec::from_iter(inner.map(|(stem, extension)| format!("{stem}.{extension}")))
}

/// Takes a final word, number or date off a name.
fn without_mark(name: &str) -> Option<&str> {
    let rest = name.trim_end_matches(|c: char| c.is_ascii_digit() || "-_:() ".contains(c));
    let number = &name[rest.len()..];
    let before_word = |word: &&str| rest.strip_suffix(word).filter(|before| before.ends_with(SEPARATORS));
    let original = match WORDS.iter().find_map(before_word) {
        Some(before) => before.trim_end_matches(SEPARATORS),
        None if !number.contains(|c: char| c.is_ascii_digit()) => return None,
        None if number.len() > DATE_LENGTH || number.ends_with(')') => rest.trim_end_matches('.'),
        None => rest.strip_suffix('.').or_else(|| rest.strip_suffix(".~"))?,
    };
    Some(original).filter(|original| !original.is_empty())
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn an_original_is_shorter_than_its_copy(name in "(é|a|bak|swp|copy|[-._~#() 0-9]){0,10}") {
        assert!(originals(&name).iter().all(|original| original.len() < name.len()));
    }
}

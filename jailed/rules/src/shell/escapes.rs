//! What a backslash means.

/// Inside double quotes, a backslash escapes only a few characters.
pub(super) fn unescape(text: &str, is_bare: bool) -> String {
    let mut plain = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match characters.next_if(|next| character == '\\' && (is_bare || "$`\"\\\n".contains(*next))) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(character)),
        }
    }
    plain
}

/// The escapes of `$'…'` and `printf`.
pub(super) fn decode_escapes(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain += before;
        let (digits, radix, most) = match escape.chars().next() {
            Some('x') => (&escape[1..], 16, 2),
            Some('u') => (&escape[1..], 16, 4),
            Some('U') => (&escape[1..], 16, 8),
            _ => (escape, 8, 3),
        };
        let count = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&digits[..count], radix) {
            plain.extend(char::from_u32(code));
            rest = &digits[count..];
        } else {
            let mut characters = escape.chars();
            plain.extend(characters.next().map(|character| match character {
                'n' => '\n',
                't' => '\t',
                other => other,
            }));
            rest = characters.as_str();
        }
    }
    plain + rest
}

//! Builds the parts of examples that must not stand in the repository: tokens and hidden payloads.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const BASE62: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// Replaces each `<<KIND:ARGUMENT>>`, innermost first. Any other kind is repeated ARGUMENT times.
pub fn fill(template: &str) -> String {
    let (mut text, mut seed) = (template.to_owned(), 1u64);
    while let Some(start) = text.rfind("<<")
        && let Some((inside, _)) = text[start + 2..].split_once(">>")
        && let Some((kind, argument)) = inside.split_once(':')
    {
        let mut random = |alphabet: &str| -> String {
            let pick = |_| {
                seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                char::from(alphabet.as_bytes()[(seed >> 33) as usize % alphabet.len()])
            };
            (0..argument.parse::<usize>().unwrap()).map(pick).collect()
        };
        let crc = crc32fast::hash(argument.as_bytes());
        let filled = match kind {
            "alnum" => random(BASE62),
            "digits" => random(&BASE62[..10]),
            "hex" => random("0123456789abcdef"),
            "lower" => random(&BASE62[36..]),
            "base32" => random("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"),
            "base64" => STANDARD.encode(argument),
            "hex-of" => hex::encode(argument),
            "tags" => argument.chars().filter_map(|c| char::from_u32(0xE0000 + u32::from(c))).collect(),
            "crc-hex" => format!("{argument}{crc:08X}"),
            "crc-base62" => {
                let digit = |place| char::from(BASE62.as_bytes()[(crc / 62u32.pow(place) % 62) as usize]);
                argument.chars().chain((0..6).rev().map(digit)).collect()
            }
            _ => kind.repeat(argument.parse().unwrap()),
        };
        text.replace_range(start..start + inside.len() + 4, &filled);
    }
    text
}

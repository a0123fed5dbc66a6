//! The CRC-32 that some providers end a token with.

use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Checksum {
    /// Six base-62 digits, of the part between the prefix and themselves.
    Base62,
    /// Eight hexadecimal digits, of all before them.
    Hex,
    /// The same after a second underscore, with the lowest byte first.
    HexReversed,
    /// Seven base-36 digits, of all before them, in a token that has a dot.
    Base36,
}

impl Checksum {
    /// Nothing where this form of the token has no checksum. Tokens are ASCII.
    pub fn holds(self, token: &str) -> Option<bool> {
        let split = |digits: usize| token.split_at_checked(token.len().checked_sub(digits)?);
        let (body, stated) = match self {
            Self::Base62 => {
                let (head, digits) = split(6)?;
                (head.split_once('_')?.1, base62(digits))
            }
            Self::Hex => split(8).map(|(body, digits)| (body, u32::from_str_radix(digits, 16).ok()))?,
            Self::HexReversed if token.matches('_').count() < 2 => return None,
            Self::HexReversed => {
                let (body, digits) = token.rsplit_once('_')?;
                (body, u32::from_str_radix(digits, 16).ok().map(u32::swap_bytes))
            }
            Self::Base36 if !token.contains('.') => return None,
            Self::Base36 => split(7).map(|(body, digits)| (body, u32::from_str_radix(digits, 36).ok()))?,
        };
        Some(stated == Some(crc32fast::hash(body.as_bytes())))
    }
}

fn base62(digits: &str) -> Option<u32> {
    digits.chars().try_fold(0u32, |number, c| {
        let digit = c.to_digit(36)? + if c.is_ascii_lowercase() { 26 } else { 0 };
        number.checked_mul(62)?.checked_add(digit)
    })
}

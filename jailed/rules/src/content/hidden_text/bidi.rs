//! Controls that reorder a line on screen, so that code can pass for a comment or a string.

use super::super::findings::Findings;
use super::super::place::{Kind, Place};
use super::{Class, RULES, class, code_points, temper};
use crate::Level;

pub(super) fn is_right_to_left(c: char) -> bool {
    let code = u32::from(c);
    matches!(code, 0x0590..=0x08FF | 0xFB1D..=0xFDFF | 0xFE70..=0xFEFC | 0x10800..=0x10FFF | 0x1E800..=0x1EFFF)
        && c.is_alphabetic()
}

/// Judges the line whose first control is at or just after `at`, and returns its end.
pub(super) fn check_line(text: &str, at: usize, place: Place, findings: &mut Findings) -> usize {
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[at..].find('\n').map_or(text.len(), |length| at + length);
    let line = text[start..end].trim();
    let controls = || line.chars().filter(|&c| class(c) == Some(Class::Bidi));

    let (mut closers, mut opens) = (Vec::new(), false);
    for control in controls() {
        match control {
            '\u{202C}' | '\u{2069}' => drop(closers.pop_if(|closer| *closer == control)),
            '\u{2066}'..='\u{2068}' => closers.push('\u{2069}'),
            _ => closers.push('\u{202C}'),
        }
        opens |= !closers.is_empty();
    }
    let fault = if !closers.is_empty() {
        Some("left open")
    } else {
        (opens && !line.chars().any(is_right_to_left)).then_some("with no right-to-left letter")
    };
    let is_obeyed = place.is_obeyed();
    let level = match fault {
        Some(_) if is_obeyed => temper(Level::Block, text, at, place),
        Some(_) if place.kind != Kind::Translation && line.contains('\u{202E}') => Level::Warn,
        _ if place.kind == Kind::Translation && line.chars().any(is_right_to_left) => return end,
        _ => Level::Note,
    };
    findings.add(RULES.get("hidden-bidi"), level, at..text.ceil_char_boundary(at + 1), line, || {
        format!("{}, {}", code_points(controls()), fault.unwrap_or("harmless on this line"))
    });
    end
}

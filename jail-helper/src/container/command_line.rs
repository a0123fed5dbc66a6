//! Windows passes a program one string, which its runtime splits.

use anyhow::{Result, ensure};
use protocol::drive_path::DrivePath;

pub fn join(program: &DrivePath, args: &[String]) -> Result<String> {
    let mut line = format!("\"{program}\"");
    for arg in args {
        ensure!(!arg.contains('\0'), "an argument of {program} holds a NUL character");
        let is_quoted = arg.is_empty() || arg.contains([' ', '\t', '"']);
        line.push_str(if is_quoted { " \"" } else { " " });
        // Backslashes are special only before a quote.
        let mut backslashes = 0;
        for character in arg.chars() {
            if character == '"' {
                line.push_str(&"\\".repeat(backslashes + 1));
            }
            backslashes = if character == '\\' { backslashes + 1 } else { 0 };
            line.push(character);
        }
        if is_quoted {
            line.push_str(&"\\".repeat(backslashes));
            line.push('"');
        }
    }
    Ok(line)
}

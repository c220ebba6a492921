//! What AssemblyScript's own library imports, for `throw`, `assert`, `console.log` and `Math.random`.

use wasmtime::{Result, bail};

use super::imports::{Caller, Linker, MAX_MESSAGE_CHARS, MAX_TEXT_BYTES, parts};
use crate::interface::plain;
use crate::sandbox::bytes_at;

/// A string is UTF-16, and its length in bytes stands just before it. Address 0 is `null`.
fn letters(memory: &mut [u8], address: u32) -> Result<impl Iterator<Item = char>> {
    let len = match address.checked_sub(4) {
        Some(header) => bytemuck::pod_read_unaligned::<u32>(bytes_at(memory, header, 4)?) as usize,
        None => 0,
    };
    let units = bytes_at(memory, address, len.min(MAX_TEXT_BYTES))?.as_chunks().0.iter();
    let letters = char::decode_utf16(units.map(|unit| u16::from_le_bytes(*unit)));
    Ok(letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)))
}

pub(super) fn define(linker: &mut Linker) -> Result<()> {
    linker.func_wrap(
        "env",
        "abort",
        |mut caller: Caller<'_>, message: u32, file: u32, line: u32, _column: u32| -> Result<()> {
            let memory = parts(&mut caller)?.0;
            let mut text = |address| {
                letters(memory, address)
                    .map(|letters| plain(&letters.collect::<String>(), MAX_MESSAGE_CHARS))
            };
            match (text(message)?, text(file)?) {
                (message, file) if message.is_empty() => {
                    bail!("an assertion failed at {file}:{line}")
                }
                (message, file) => bail!("it threw at {file}:{line}: {message}"),
            }
        },
    )?;
    linker.func_wrap("env", "console.log", |mut caller: Caller<'_>, line: u32| {
        let (memory, host) = parts(&mut caller)?;
        let encoded = |letter: char| {
            let mut bytes = [0; 4];
            let len = letter.encode_utf8(&mut bytes).len();
            bytes.into_iter().take(len)
        };
        letters(memory, line).map(|letters| host.log(letters.flat_map(encoded)))
    })?;
    linker.func_wrap("env", "seed", |caller: Caller<'_>| caller.data().own.controls.seed as f64)?;
    Ok(())
}

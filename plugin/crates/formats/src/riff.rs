//! The chunks of a RIFF file.

/// The first chunk with this id: where its body starts in the file, and the body.
pub fn find_chunk<'a>(file: &'a [u8], id: &[u8; 4]) -> Option<(usize, &'a [u8])> {
    let mut rest = file.get(12..)?;
    loop {
        let (body, after) = split_chunk(rest, u32::from_le_bytes)?;
        if rest.starts_with(id) {
            return Some((file.len() - rest.len() + 8, body));
        }
        rest = after.get(body.len() % 2..)?;
    }
}

/// Splits the body of a chunk, which begins with an id and a length, from what follows it.
pub fn split_chunk(bytes: &[u8], length: fn([u8; 4]) -> u32) -> Option<(&[u8], &[u8])> {
    let (size, rest) = bytes.get(4..)?.split_first_chunk()?;
    rest.split_at_checked(length(*size) as usize)
}

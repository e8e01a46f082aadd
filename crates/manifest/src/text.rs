//! From bytes to text.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the text is not UTF-8, from line {line} on")]
    NotUtf8 { line: u32 },
    #[error("the text starts as UTF-16 but does not go on so")]
    NotUtf16,
}

/// Decodes UTF-8 or UTF-16, and drops the byte order mark.
pub fn decode_text(mut bytes: Vec<u8>) -> Result<String, DecodeError> {
    match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] => return decode_utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => return decode_utf16(rest, u16::from_be_bytes),
        // Without a mark, UTF-16 shows in the zero halves of the ASCII that a text starts with.
        [1..=127, 0, 1..=127, 0, ..] => return decode_utf16(&bytes, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => return decode_utf16(&bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        DecodeError::NotUtf8 { line: valid.split(|&byte| byte == b'\n').count() as u32 }
    })
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, []) = bytes.as_chunks() else { return Err(DecodeError::NotUtf16) };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .map_err(|_| DecodeError::NotUtf16)
}

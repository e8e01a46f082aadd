//! Reads LuaJIT's bytecode, which unlike its debug API also tells of functions that never came to be.

use std::collections::BTreeSet;

/// The lines that have an instruction, in a chunk that was dumped with its debug information.
pub(super) fn lines_with_code(dump: &[u8]) -> Option<BTreeSet<u32>> {
    let mut chunk = Reader(dump);
    let (_signature, _flags) = (chunk.bytes(4)?, chunk.number()?);
    let _name = chunk.section()?;
    let mut lines = BTreeSet::new();
    while let Some(mut function) = chunk.section().filter(|section| !section.0.is_empty()) {
        let (_frame, _objects, _numbers) = (function.bytes(4)?, function.number()?, function.number()?);
        let (instructions, debug_bytes) = (function.number()?, function.number()?);
        let (first_line, line_count) = (function.number()?, function.number()?);
        // The debug information comes last, and starts with each instruction's distance from the first line.
        let debug = function.0.get(function.0.len().checked_sub(debug_bytes)?..)?;
        let width = match line_count {
            0..256 => 1,
            256..65536 => 2,
            _ => 4,
        };
        for bytes in debug.chunks(width).take(instructions) {
            let distance = bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u32::from(byte));
            lines.insert(first_line as u32 + distance);
        }
    }
    Some(lines)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    /// In LEB128.
    fn number(&mut self) -> Option<usize> {
        let bytes = self.bytes(self.0.iter().position(|&byte| byte < 0x80)? + 1)?;
        Some(bytes.iter().rev().fold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f)))
    }

    fn section(&mut self) -> Option<Self> {
        let length = self.number()?;
        self.bytes(length).map(Self)
    }
}

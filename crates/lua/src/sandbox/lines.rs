//! Which lines of which chunk have run.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};
use std::ptr;

pub(super) struct Lines {
    /// As LuaJIT has them, and for each line whether it ran.
    chunks: Vec<(String, Vec<bool>)>,
    /// LuaJIT keeps one copy of each name, so the address tells that the chunk is still the same.
    last: (*const c_char, usize),
    count: usize,
}

impl Lines {
    pub(super) fn new(chunk_names: impl Iterator<Item = String>) -> Self {
        Self {
            chunks: chunk_names.map(|name| (name, Vec::new())).collect(),
            last: (ptr::null(), 0),
            count: 0,
        }
    }

    pub(super) fn has_one_chunk(&self) -> bool {
        self.chunks.len() == 1
    }

    /// The position of the chunk whose name is at `address`.
    pub(super) fn chunk<'a>(&mut self, address: *const c_char, name: impl FnOnce() -> &'a CStr) -> usize {
        if self.last.0 != address {
            let name = name().to_bytes();
            let position = self.chunks.iter().position(|(known, _)| known.as_bytes() == name);
            self.last = (address, position.unwrap_or(0));
        }
        self.last.1
    }

    pub(super) fn reach(&mut self, chunk: usize, line: u32) {
        let (reached, line) = (&mut self.chunks[chunk].1, line as usize);
        if reached.len() <= line {
            reached.resize(line + 1, false);
        }
        self.count += usize::from(!reached[line]);
        reached[line] = true;
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn reached(&self, chunk: usize) -> BTreeSet<u32> {
        (0..).zip(&self.chunks[chunk].1).filter_map(|(line, reached)| reached.then_some(line)).collect()
    }
}

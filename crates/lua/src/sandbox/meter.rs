//! Counts a script's steps, memory and stack, and knows which line it is on.
//!
//! The counts do not depend on the machine or its load. They are statics because LuaJIT's hook is handed no
//! data of ours and the main thread reads them too; a sandbox runs one script at a time.
//!
//! The hook is a bare C function: it is called for every line, and mlua's own does much more on each call.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::ffi::{CStr, c_int, c_void};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};
use std::{mem, ptr};

use mlua::{Lua, ffi};
use portico_model::{Finding, Str};

use super::lines::Lines;
use super::{halt, lock, stop};
use crate::protocol::Lane;
use crate::{finding, limits};

/// The script's current line, or 0. The simulation is loaded without line numbers, so it never shows here.
static LINE: AtomicU32 = AtomicU32::new(0);
/// The position of that line's module in `MODULES`.
static CHUNK: AtomicUsize = AtomicUsize::new(0);
static MODULES: Mutex<Vec<Option<Str>>> = Mutex::new(Vec::new());
/// Those of the attached meter. Only the script's thread follows this pointer.
static LINES: AtomicPtr<Lines> = AtomicPtr::new(ptr::null_mut());
/// Steps since the check began.
static STEPS: AtomicU64 = AtomicU64::new(0);
/// The step at which the check leaves its lane, and the step at which the run is over its limit.
static LANE_END: AtomicU64 = AtomicU64::new(0);
static RUN_END: AtomicU64 = AtomicU64::new(0);
static STACK_END: AtomicUsize = AtomicUsize::new(0);
/// The shallowest call depth seen past the limit, and the first chunk and line at that depth.
static OUTERMOST: Mutex<(c_int, usize, u32)> = Mutex::new((c_int::MAX, 0, 0));
/// Puts what the script was given into words.
static OCCASION: Mutex<Option<Box<dyn Fn() -> String + Send>>> = Mutex::new(None);

const LARGE_BLOCK_BYTES: usize = 64 << 10;

/// How long a script over its limit is followed, to find the head of the loop that it is caught in.
const STEPS_TO_FIND_LOOP: u64 = 20_000;
const DEPTH_TO_FIND_LOOP: c_int = 32;

pub(crate) fn reset(lane: Lane) {
    STEPS.store(0, Relaxed);
    LANE_END.store(if lane == Lane::Quick { limits::QUICK_STEPS } else { u64::MAX }, Relaxed);
    begin_run();
}

/// Gives the script a fresh allowance of steps.
pub(crate) fn begin_run() {
    LINE.store(0, Relaxed);
    RUN_END.store(LANE_END.load(Relaxed).min(steps() + limits::STEPS), Relaxed);
    *lock(&OCCASION) = None;
}

/// Says what the script is about to be given, for the message of any finding.
pub(crate) fn set_occasion(occasion: impl Fn() -> String + Send + 'static) {
    *lock(&OCCASION) = Some(Box::new(occasion));
}

pub(crate) fn steps() -> u64 {
    STEPS.load(Relaxed)
}

/// The module and the line that ran last.
pub(crate) fn place() -> (Option<Str>, Option<u32>) {
    match LINE.load(Relaxed) {
        0 => (None, None),
        line => (lock(&MODULES).get(CHUNK.load(Relaxed)).cloned().flatten(), Some(line)),
    }
}

/// Stands for the line that ran last, among those of all modules.
pub(crate) fn line_number() -> u64 {
    (CHUNK.load(Relaxed) as u64) << 24 | u64::from(LINE.load(Relaxed))
}

/// Adds the occasion to a finding, and the current line unless it has one.
pub(super) fn locate(mut finding: Finding) -> Finding {
    if finding.line.is_none() {
        (finding.module, finding.line) = place();
    }
    if let Some(occasion) = &*lock(&OCCASION) {
        finding.message = format!("{}, on {}", finding.message, occasion());
    }
    finding
}

/// Holds a Lua state to the limits until it is dropped.
pub(crate) struct Meter<'lua> {
    lua: &'lua Lua,
    heap: *mut Heap,
    lines: *mut Lines,
}

/// Stands in front of mlua's allocator, whose own limit raises an error that `pcall` can catch.
struct Heap {
    allocate: ffi::lua_Alloc,
    data: *mut c_void,
    used: usize,
    /// The sum of all large blocks so far. They stand for work that takes few steps, such as `string.rep`.
    churned: usize,
}

impl<'lua> Meter<'lua> {
    /// `chunks` has the module and the file name of each text that may run.
    pub(crate) fn attach<'a>(lua: &'lua Lua, chunks: impl Iterator<Item = (Option<Str>, &'a str)>) -> Self {
        let (modules, files): (_, Vec<_>) = chunks.unzip();
        *lock(&MODULES) = modules;
        let lines = Box::into_raw(Box::new(Lines::new(files.iter().map(|file| format!("={file}")))));
        LINES.store(lines, Relaxed);
        let (state, used) = (lua.state(), lua.used_memory());
        let mut data: *mut c_void = ptr::null_mut();
        STACK_END.store((&raw const data).addr().saturating_sub(limits::NATIVE_STACK_BYTES), Relaxed);
        // SAFETY: `state` lives as long as `lua`, and `heap` until `drop` has put the old allocator back.
        // In LuaJIT, one hook serves all coroutines.
        unsafe {
            let allocate = ffi::lua_getallocf(state, &raw mut data);
            let heap = Box::into_raw(Box::new(Heap { allocate, data, used, churned: 0 }));
            ffi::lua_setallocf(state, allocate_within_limit, heap.cast());
            ffi::lua_sethook(state, Some(on_step), ffi::LUA_MASKLINE, 0);
            Self { lua, heap, lines }
        }
    }

    /// Runs what is sure to end without counting its steps, which is several times faster.
    pub(crate) fn unhooked<T>(&self, run: impl FnOnce() -> T) -> T {
        let state = self.lua.state();
        // SAFETY: `state` lives as long as `lua`, and the hook is put back as it was.
        unsafe {
            let (hook, mask) = (ffi::lua_gethook(state), ffi::lua_gethookmask(state));
            ffi::lua_sethook(state, None, 0, 0);
            let result = run();
            ffi::lua_sethook(state, hook, mask, 0);
            result
        }
    }

    /// Whether more runs could bring a script that is slow, but ends, up against the limit on CPU time.
    pub(crate) fn has_done_enough(&self) -> bool {
        // SAFETY: `heap` lives as long as `self`, and Lua does not run meanwhile.
        steps() > limits::STEPS / 4 || unsafe { (*self.heap).churned } > 2 * limits::HEAP_BYTES
    }

    pub(crate) fn lines_covered(&self) -> usize {
        // SAFETY: `lines` lives as long as `self`, and the hook does not run meanwhile.
        unsafe { (*self.lines).count() }
    }

    /// The lines that have run, of the chunk at this position.
    pub(crate) fn reached(&self, chunk: usize) -> BTreeSet<u32> {
        // SAFETY: as above.
        unsafe { (*self.lines).reached(chunk) }
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        // SAFETY: `heap` and `lines` came from `Box::into_raw`, and Lua forgets them here.
        unsafe {
            let heap = Box::from_raw(self.heap);
            ffi::lua_sethook(self.lua.state(), None, 0, 0);
            ffi::lua_setallocf(self.lua.state(), heap.allocate, heap.data);
            drop(Box::from_raw(self.lines));
        }
    }
}

unsafe extern "C" fn allocate_within_limit(
    heap: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: this is the pointer that `attach` registered, and only this thread uses it.
    let heap = unsafe { &mut *heap.cast::<Heap>() };
    heap.used = heap.used.saturating_add(new_size).saturating_sub(old_size);
    if new_size >= LARGE_BLOCK_BYTES {
        heap.churned += new_size;
    }
    if heap.used > limits::HEAP_BYTES {
        halt(finding::memory_limit());
    }
    // SAFETY: the arguments are LuaJIT's own, passed on to the allocator that made `block`.
    unsafe { (heap.allocate)(heap.data, block, old_size, new_size) }
}

/// Called on each new line, each jump backwards, and each call and return.
unsafe extern "C-unwind" fn on_step(state: *mut ffi::lua_State, event: *mut ffi::lua_Debug) {
    // SAFETY: LuaJIT passes a valid record, with the line filled in.
    let line = unsafe { (*event).currentline } as u32;
    if (&raw const line as usize) < STACK_END.load(Relaxed) {
        halt(finding::stack_overflow());
    }
    // The simulation's own steps do not count, so that a change to it changes no verdict.
    if line == 0 {
        return;
    }
    // SAFETY: the hook is set only while the meter's `lines` live. `S` fills in the chunk's name, which lasts
    // as long as the running function.
    unsafe {
        let lines = &mut *LINES.load(Relaxed);
        let mut chunk = 0;
        if !lines.has_one_chunk() {
            ffi::lua_getinfo(state, c"S".as_ptr(), event);
            chunk = lines.chunk((*event).source, || CStr::from_ptr((*event).source));
        }
        lines.reach(chunk, line);
        CHUNK.store(chunk, Relaxed);
    }
    LINE.store(line, Relaxed);
    let steps = STEPS.load(Relaxed) + 1;
    STEPS.store(steps, Relaxed);
    if steps > RUN_END.load(Relaxed) {
        // SAFETY: `state` is the running coroutine, and the record is plain data that the call fills in.
        let has_frame = |&level: &c_int| unsafe { ffi::lua_getstack(state, level, &mut mem::zeroed()) != 0 };
        overrun(steps, (0..DEPTH_TO_FIND_LOOP).take_while(has_frame).count() as c_int, line);
    }
}

fn overrun(steps: u64, depth: c_int, line: u32) {
    if steps > LANE_END.load(Relaxed) {
        stop(None);
    }
    let mut outermost = lock(&OUTERMOST);
    *outermost = (depth, CHUNK.load(Relaxed), line).min(*outermost);
    if steps > RUN_END.load(Relaxed) + STEPS_TO_FIND_LOOP {
        CHUNK.store(outermost.1, Relaxed);
        LINE.store(outermost.2, Relaxed);
        halt(finding::step_limit());
    }
}

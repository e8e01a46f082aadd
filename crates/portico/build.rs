//! Links a release so that a controller has less of the binary in its memory.

use std::process::Command;
use std::{env, fs};

/// The first to read packed relocations. A binary that has them runs on no older one.
const GLIBC_FOR_PACKING: [u32; 2] = [2, 36];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, wanted| env::var(name).is_ok_and(|value| value == wanted);
    if !is("CARGO_CFG_TARGET_OS", "linux") || !is("PROFILE", "release") {
        return;
    }
    // Linux maps code 64 KiB at a time, so what runs together should lie together.
    println!("cargo::rustc-link-arg-bins=-Wl,--sort-section=name");
    if has_default_linker() {
        // Cargo follows this folder when the checkout moves, as it does not the crate's own.
        let script = format!("{}/offline.ld", env::var("OUT_DIR").expect("Cargo sets OUT_DIR"));
        fs::write(&script, include_str!("offline.ld")).expect("OUT_DIR is writable");
        println!("cargo::rustc-link-arg-bins=-T{script}");
    }
    if env::var("HOST") == env::var("TARGET") && glibc().is_some_and(|version| version >= GLIBC_FOR_PACKING) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

/// Neither mold nor gold can add a script to its own.
fn has_default_linker() -> bool {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let version = Command::new("cc").arg("-Wl,--version").output().map(|output| output.stdout);
    version.is_ok_and(|text| text.starts_with(b"GNU ld") || text.windows(4).any(|word| word == b"LLD "))
        && env::var_os("RUSTC_LINKER").is_none()
        && !["fuse-ld", "ld-path", "linker"].iter().any(|it| flags.contains(it))
}

fn glibc() -> Option<[u32; 2]> {
    let answer =
        String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = answer.trim().strip_prefix("glibc ")?.split('.').map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??])
}

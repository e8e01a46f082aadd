//! The sandbox on its own, for this crate's tests. Portico runs it as `portico lua sandbox`.

fn main() -> std::process::ExitCode {
    portico_lua::serve()
}

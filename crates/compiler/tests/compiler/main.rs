//! Each file in `cases/` is compiled, and a summary of the result is compared with the `.snap` beside it.
//!
//! A case whose first line is `# in a cluster` is compiled as a whole cluster, any other as files.
//! `INSTA_UPDATE=always cargo test` rewrites the summaries, for review.
#![allow(clippy::unwrap_used)]

mod backend_tls;
mod edits;
mod ingresses;
mod parameters;
mod secrets;
mod summary;
mod world;

use std::path::Path;

use portico_compiler::Source;
use world::World;

#[test]
fn cases() {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path("cases");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiler/cases");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "yaml")).collect();
    assert!(!cases.is_empty());
    for path in cases {
        let yaml = std::fs::read_to_string(&path).unwrap();
        let mut world =
            if yaml.starts_with("# in a cluster") { World::new(Source::Cluster) } else { World::files() };
        world.put(&yaml);
        world.check_scripts();
        world.download_modules();
        insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), summary::of(&world));
    }
}

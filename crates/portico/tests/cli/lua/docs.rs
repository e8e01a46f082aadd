//! What the docs and the pre-commit hooks tell people to run.

use std::fs;

use serde::Deserialize;

use super::{BANNED, HANDLER, folder, in_repository};

/// The text of each block of `language` in a page.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(in_repository("docs").join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(&format!("{language}\n"))).map(str::to_owned).collect()
}

#[test]
fn each_before_of_the_migration_guide_is_refused_and_each_after_does_its_work() {
    const CASE: &str = "cases: [{name: a, expect: {upstream: {headers: {x-team: shop}}}}]";
    let scripts = blocks("lua-migration.md", "lua");
    assert_eq!(scripts.len(), 10);
    for [before, after] in scripts.as_chunks().0 {
        let folder = folder(&[("before.lua", before), ("after.lua", after), ("after.test.yaml", CASE)]);
        let word = before.lines().next().unwrap().strip_prefix("-- Before: ").unwrap();
        folder.portico("lua check before.lua").exits(1).prints(&format!("`{word}`"));
        folder.portico("lua test after.lua --edition 2").exits(0).prints("1 passed, 0 failed.");
    }
}

#[test]
fn the_cases_in_the_manual_pass() {
    let (script, cases) = (&blocks("lua-tools.md", "lua")[0], &blocks("lua-tools.md", "yaml")[0]);
    folder(&[("guard.lua", script), ("guard.test.yaml", cases)])
        .portico("lua test .")
        .exits(0)
        .prints("2 passed");
}

#[test]
fn the_hooks_work_on_what_pre_commit_passes() {
    #[derive(Deserialize)]
    struct Hook {
        entry: String,
    }

    let hooks = fs::read_to_string(in_repository(".pre-commit-hooks.yaml")).unwrap();
    let hooks: Vec<Hook> = serde_saphyr::from_str(&hooks).unwrap();
    let [check, test] = [0, 1].map(|index| hooks[index].entry.strip_prefix("portico ").unwrap());
    let changed = [
        ("guard/lib/x.lua", HANDLER),
        ("guard/main.test.yaml", "cases: [{name: a, expect: {status: 200}}]"),
        (".pre-commit-config.yaml", "repos: [{repo: local, hooks: [{id: portico-lua-check}]}]"),
        ("chart/templates/service.yaml", "{{- if .Values.service }}\nkind: Service\n{{- end }}"),
        ("package.json", "[]"),
    ];
    let folder = folder(&changed);
    folder.write("guard/main.lua", "require('lib.x')");
    let names = changed.map(|(name, _)| name);
    for files in names.iter().chain([&&*names.join(" ")]) {
        folder.portico(&format!("{check} {files}")).exits(0);
    }
    folder.portico(test).exits(0);

    folder.write(names[0], BANNED);
    folder.portico(&format!("{check} {}", names[0])).exits(1).prints("guard/lib/x.lua:2:3");
    folder.portico(test).exits(1);
}

#[test]
fn the_definitions_can_lie_among_the_scripts() {
    let folder = folder(&[("guard/main.lua", HANDLER)]);
    let definitions = folder.portico("lua definitions").exits(0).prints("httpCall").stdout;
    folder.write("envoy.d.lua", &definitions);
    folder.write("guard/envoy.d.lua", &definitions);
    folder.portico("lua check . envoy.d.lua").exits(0).prints("Checked 1 script");
    assert!(!folder.portico("lua bundle guard").exits(0).stdout.contains("httpCall"));
}

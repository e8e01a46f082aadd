//! `portico lua check` of scripts and folders.

use std::fs;
use std::os::unix::fs::symlink;

use super::{BANNED, HANDLER, diagnostics, folder};
use crate::harness::{Finished, Folder, finish};

fn check(options: &str, body: &str) -> Finished {
    let script = format!("function envoy_on_request(handle)\n  {body}\nend\n");
    finish(&mut Folder::new(&[]).command(&format!("lua check {options} -")), &script)
}

#[test]
fn the_mode_decides_what_is_refused() {
    let (banned, malformed) = ("setfenv(1, {})", "local = 1");
    check("", "handle:logInfo('hi')").exits(0).prints("Checked 1 script in mode Strict: 0 errors");
    check("", banned).exits(1).prints("<stdin>:2:3").prints("2 |   setfenv(1, {})\n  |   ^^^^^^^\n");
    check("--mode InsecureSyntax", banned).exits(0);
    check("--mode InsecureSyntax", malformed).exits(1).prints("error[lua-syntax]");
    check("--mode Disabled", malformed).exits(0);
}

#[test]
fn the_context_reaches_the_script() {
    let body = "local _ = handle:filterContext():get('limit') + 1";
    check(r#"--context {"limit":1}"#, body).exits(0);
    check(r#"--context {"limit":{}}"#, body).exits(1);
}

#[test]
fn each_file_gets_its_own_verdict() {
    let folder = Folder::new(&[]);
    folder.write("good.lua", "\u{feff}function envoy_on_request(handle) end");
    folder.write("bad.lua", "\nfunction envoy_on_request(handle) end end");
    let found = folder.portico("lua check --format json good.lua bad.lua").exits(1).json();
    let [only] = found["diagnostics"].as_array().unwrap().as_slice() else { panic!("{found}") };
    assert_eq!((only["file"].as_str(), only["line"].as_u64()), (Some("bad.lua"), Some(2)));
}

#[test]
fn the_options_stand_for_the_clusters_settings() {
    let call =
        r#"handle:httpCall("authz", {[":method"] = "GET", [":path"] = "/", [":authority"] = "a"}, nil, 9)"#;
    check("", call).exits(0);
    check("--backend authz --edition 2", call).exits(0);
    check("--backend other --edition 2", call).exits(1);
    check("", "os.getenv('REGION')").exits(1);
    check("--allow-env REGION", "os.getenv('REGION')").exits(0);
    check("--allow-path /opt/lua", "io.open('/opt/lua/absent')").exits(0);
    for wrong in ["--allow-path /etc", "--allow-path lua", "--edition 0", "--edition 99"] {
        folder(&[("a.lua", HANDLER)])
            .portico(&format!("lua check {wrong} a.lua"))
            .exits(2)
            .complains("invalid value");
    }
}

const FAULTY_MODULE: &str = "local x = {}\nfunction x.run() return getfenv(1) end\nreturn x\n";
const USES_MODULE: &str = "local x = require('policy.x')\nfunction envoy_on_request(handle) x.run() end\n";

#[test]
fn a_program_is_checked_once_by_whichever_of_its_paths() {
    let folder = folder(&[
        ("guard/main.lua", USES_MODULE),
        ("guard/policy/x.lua", FAULTY_MODULE),
        ("guard/unused.lua", "return {}"),
    ]);
    for paths in
        ["guard", "guard/main.lua", "guard/policy", "guard/unused.lua", "guard/policy/x.lua guard/main.lua"]
    {
        let found = folder
            .portico(&format!("lua check --format json {paths}"))
            .exits(1)
            .complains("Checked 1 script");
        assert_eq!(diagnostics(&found), ["guard/policy/x.lua:2 lua-banned-global"], "{paths}");
    }
    let from_within =
        finish(folder.command("lua check x.lua").current_dir(folder.path().join("guard/policy")), "");
    from_within.exits(1).prints("guard/policy/x.lua:2").prints("1 error");
}

#[test]
fn a_script_takes_only_the_neighbours_that_it_requires() {
    let folder = folder(&[
        ("a.lua", USES_MODULE),
        ("policy/x.lua", "return {run = function() end}"),
        ("b.lua", BANNED),
    ]);
    for paths in ["a.lua", "policy/x.lua", "a.lua policy"] {
        folder.portico(&format!("lua check {paths}")).exits(0).prints("Checked 1 script");
    }
    // A script of its own is not let off for lying beside a program.
    folder.write("main.lua", HANDLER);
    folder.write("b.lua", "function envoy_on_request(handle) handle:respnd() end");
    folder.portico("lua check b.lua").exits(1).prints("b.lua:1");
}

#[test]
fn a_broken_module_that_nothing_requires_gets_a_warning() {
    let folder = folder(&[("main.lua", HANDLER), ("draft.lua", "\nlocal = 1")]);
    folder.portico("lua check draft.lua").exits(0).prints("warning[lua-syntax]").prints("draft.lua:2");
}

#[test]
fn a_folder_is_searched() {
    let folder = folder(&[
        ("teams/a/main.lua", USES_MODULE),
        ("teams/a/policy/x.lua", FAULTY_MODULE),
        ("teams/a/main.test.yaml", "not: [yaml: envoy_on_request"),
        ("teams/b.lua", BANNED),
        ("teams/forgotten.lua", "local x = 1"),
        (".git/c.lua", BANNED),
        ("package.json", "{ // of another tool"),
    ]);
    symlink("..", folder.path().join("teams/up")).unwrap();
    symlink("knot", folder.path().join("knot")).unwrap();
    symlink("nobody@host", folder.path().join("teams/.#b.lua")).unwrap();
    assert_eq!(
        diagnostics(&folder.portico("lua check --format json .").exits(1)),
        [
            "./teams/a/policy/x.lua:2 lua-banned-global",
            "./teams/b.lua:2 lua-banned-global",
            "./teams/forgotten.lua:1 lua-no-entry-point",
        ]
    );
}

#[test]
fn files_are_read_as_people_save_them() {
    let (folder, crlf) = (folder(&[]), BANNED.replace('\n', "\r\n"));
    let utf16 = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{crlf}").into_bytes(), BANNED.replace('\n', "\r").into_bytes(), utf16] {
        fs::write(folder.path().join("a.lua"), bytes).unwrap();
        folder.portico("lua check a.lua").exits(1).prints("a.lua:2:3");
    }
    fs::write(folder.path().join("a.lua"), b"\n-- caf\xe9").unwrap();
    folder.portico("lua check .").exits(2).complains("a.lua: the text is not UTF-8, from line 2 on");
}

#[test]
fn wrong_paths_do_not_pass() {
    let folder = folder(&[]);
    folder.portico("lua check .").exits(1).prints("error[nothing-checked]");
    for absent in ["absent", "absent.lua", "absent.yaml", "absent.test.yaml"] {
        folder.portico(&format!("lua check {absent}")).exits(2).complains(&format!("cannot read {absent}"));
    }
    symlink("gone.lua", folder.path().join("link.lua")).unwrap();
    folder.portico("lua check .").exits(2).complains("cannot read ./link.lua");
}

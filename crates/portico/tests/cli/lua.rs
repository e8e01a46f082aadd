//! `portico lua check`.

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

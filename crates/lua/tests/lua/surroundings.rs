//! What a script gets besides requests: modules, granted files and variables, and secret values.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::Arc;

use portico_model::{Context, Finding, LuaRules, ScriptCheck, Verdict};
use tempfile::TempDir;

use crate::rehearsals::outcome;
use crate::{GOOD, Rig, codes, strict};

fn verdict(check: ScriptCheck) -> Verdict {
    Rig::new().check(check)
}

fn error(check: ScriptCheck) -> Finding {
    verdict(check).errors.into_iter().next().expect("a refusal")
}

/// `DIR` in the source stands for the folder.
fn granted(folder: &Path, source: &str) -> ScriptCheck {
    let folder = folder.to_string_lossy();
    let rules = LuaRules {
        allowed_paths: vec![folder.as_ref().into()],
        allowed_env_vars: vec!["CARGO_PKG_NAME".into(), "ONLY_IN_THE_PROXY".into()],
        ..LuaRules::default()
    };
    ScriptCheck { rules: Arc::new(rules), ..strict(&source.replace("DIR", &folder)) }
}

#[test]
fn findings_name_the_module_and_its_line() {
    for (body, code) in [
        ("h:logInfo('' .. h:headers():get('x'))", "lua-runtime-error"),
        ("h:headers():add('x', h:headers():get('x'))", "lua-runtime-error"),
        ("for i = 1, 1e9 do end", "lua-step-limit"),
        ("('x'):rep(1e9)", "lua-memory-limit"),
    ] {
        let mut check = strict("require('policy/guard')");
        let module = format!("\n\nfunction envoy_on_request(h) {body} end");
        check.program.modules.insert("policy.guard".into(), module.into());
        let error = error(check);
        assert_eq!(
            (&*error.code, error.module.as_deref(), error.line),
            (code, Some("policy.guard"), Some(3))
        );
    }
}

#[test]
fn a_verdict_follows_the_contents_of_granted_files() {
    let (rig, folder) = (Rig::new(), TempDir::new().unwrap());
    let check = granted(folder.path(), &format!("assert(require('limits').burst) {GOOD}"));
    let missing = rig.check(check.clone());
    assert!(
        codes(&missing) == ["lua-unknown-module"] && missing.errors[0].help.contains("controller"),
        "{missing:?}"
    );
    let file = folder.path().join("limits.lua");
    fs::write(&file, "return { burst = 1 }").unwrap();
    assert_eq!(rig.check(check.clone()), Verdict::default());
    fs::write(&file, "\nreturn { burst = {} + 1 }").unwrap();
    let error = &rig.check(check).errors[0];
    assert_eq!((error.module.as_deref(), error.line), (file.to_str(), Some(2)));
}

#[test]
fn granted_files_are_copies_and_links_lead_nowhere_else() {
    let (folder, outside) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    fs::write(folder.path().join("list"), "a\nb\n").unwrap();
    fs::write(outside.path().join("other"), "other").unwrap();
    symlink(outside.path().join("other"), folder.path().join("link")).unwrap();
    let source = "function envoy_on_request(h)
          io.open('DIR/list', 'a'):write('c'):close()
          for line in io.lines('DIR/list') do print(line) end
          print(os.remove('DIR/list'), io.open('DIR/list') == nil, io.open('DIR/link') == nil)
          print(os.getenv('CARGO_PKG_NAME'), os.getenv('ONLY_IN_THE_PROXY'))
          io.open('DIR/../other')
        end";
    let outcome = outcome(granted(folder.path(), source));
    assert_eq!(outcome.logs, ["a", "b", "c", "true\ttrue\ttrue", "portico-lua\tnil"]);
    assert!(outcome.errors[0].message.contains("does not grant"), "{outcome:?}");
    assert_eq!(fs::read_to_string(folder.path().join("list")).unwrap(), "a\nb\n");
}

#[test]
fn what_only_the_proxy_has_refuses_no_script() {
    let folder = TempDir::new().unwrap();
    for (top, warnings) in [
        ("local region = 'in ' .. os.getenv('ONLY_IN_THE_PROXY')", 0),
        ("local keys = require('json').decode(assert(io.open('DIR/keys.json')):read('*a'))", 0),
        ("assert(io.open('DIR/key.pem'):read('*a'):find('BEGIN'))", 1),
        ("io.open(os.getenv('ONLY_IN_THE_PROXY'))", 1),
    ] {
        let verdict = verdict(granted(folder.path(), &format!("{top}\n{GOOD}")));
        assert_eq!((verdict.errors.len(), verdict.warnings.len()), (0, warnings), "{top}: {verdict:?}");
    }
}

#[test]
fn messages_do_not_show_what_is_granted() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("key"), "first line\nsecond line\n").unwrap();
    let source = "error(io.open('DIR/key'):read('*l') .. ', ' .. os.getenv('CARGO_PKG_NAME'))";
    assert_eq!(
        error(granted(folder.path(), source)).message,
        "the script fails as it loads: [redacted], [redacted]"
    );
}

#[test]
fn secret_values_are_used_but_never_shown() {
    let with_secret = |body: &str| {
        let secrets = [("key".into(), "Hunter2-Hunter3,k9z\n".into())].into();
        let source = format!(
            "function envoy_on_request(h) local key = h:filterContext():get('key'):match('%S+') {body} end"
        );
        ScriptCheck { context: Context::new(serde_json::Map::new(), secrets), ..strict(&source) }
    };
    for body in [
        "error(key)",
        "error(('.'):rep(560) .. key)",
        "error(h:base64Escape('user:' .. key))",
        "h:logInfo(h:headers():get(key:sub(1, 15)) .. '')",
        "if h:headers():get('authorization') == 'Bearer ' .. key then error('in') end",
        "for part in key:gmatch('[^,]+$') do if h:headers():get('x-key') == part then error('in') end end",
    ] {
        let message = error(with_secret(body)).message.to_lowercase();
        let shown = ["hunt", "k9z", "dw50zx", "vudgvy", "1bnrlc"].iter().any(|piece| message.contains(piece));
        assert!(message.contains("[redacted") && !shown, "{body}: {message}");
    }
    let outcome = outcome(with_secret(
        "h:logInfo('is ' .. key) h:headers():add('x-key', key) print(h:base64Escape(key))",
    ));
    assert_eq!(outcome.logs[0], "is [redacted]");
    assert!(outcome.logs[1].starts_with("[redacted]"), "{outcome:?}");
    assert_eq!(outcome.forwarded.unwrap().headers[3].1, "Hunter2-Hunter3,k9z");
}

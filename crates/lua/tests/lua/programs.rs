//! Scripts of several files, and what the platform team grants them. The expected verdicts are model-labelled.

use std::fs;
use std::sync::Arc;

use portico_lua::check_all;
use portico_model::{LuaRules, ScriptCheck, ValidationMode, Verdict};
use tempfile::TempDir;

use crate::{GOOD, codes, in_mode, sandbox, strict};

fn verdict(check: ScriptCheck) -> Verdict {
    check_all(sandbox(), vec![check]).remove(0)
}

#[test]
fn a_module_must_compile_only_if_it_can_be_required() {
    let modules = [("a", "return function() return require('lib/b') end"), ("lib.b.init", "\nreturn 1 & 2")];
    let requires = [
        ("require('a')", true),
        ("function never(name) require('lib.' .. name) end", true),
        ("function never(name) require('plugins.' .. name) end", false),
        ("-- require('a')", false),
    ];
    for mode in [ValidationMode::Strict, ValidationMode::InsecureSyntax] {
        for (require, is_reached) in requires {
            let mut check = in_mode(mode, &format!("{GOOD} {require}"));
            check.program.modules = modules.map(|(name, text)| (name.into(), text.into())).into();
            let verdict = verdict(check);
            let found = verdict.errors.iter().map(|it| (&*it.code, it.module.as_deref(), it.line));
            assert!(
                found.eq(is_reached.then_some(("lua-syntax", Some("lib.b.init"), Some(2)))),
                "{require}: {verdict:?}"
            );
        }
    }
}

#[test]
fn a_module_under_a_granted_path_is_read_like_any_other() {
    let folder = TempDir::new().unwrap();
    let root = folder.path().canonicalize().unwrap();
    fs::create_dir(root.join("acme")).unwrap();
    fs::write(root.join("unused.lua"), "os.execute(").unwrap();
    let module = root.join("acme/auth.lua");
    fs::write(&module, "return function(h)\n  if os.time() == 1 then h:respnd() end\nend").unwrap();
    let rules = LuaRules { allowed_paths: vec![root.to_str().unwrap().into()], ..LuaRules::default() };
    let verdict =
        verdict(ScriptCheck { rules: Arc::new(rules), ..strict("envoy_on_request = require('acme.auth')") });
    assert_eq!(codes(&verdict), ["lua-unknown-method"]);
    assert_eq!((verdict.errors[0].module.as_deref(), verdict.errors[0].line), (module.to_str(), Some(2)));
}

#[test]
fn a_refusal_says_which_setting_would_grant_it() {
    for (call, setting) in [("io.open('/a')", "allowedPaths"), ("os.getenv('A')", "allowedEnvVars")] {
        let help = verdict(strict(call)).errors.remove(0).help;
        assert!(help.contains(&format!("`strictValidation.{setting}`")), "{help}");
    }
}

#[test]
fn a_dead_object_is_traced_to_the_wait_in_another_file() {
    let mut check =
        strict("function envoy_on_request(h) local m = h:headers() require('b')(h) m:get('a') end");
    check.program.modules.insert("b".into(), "\nreturn function(h) h:body() end".into());
    assert_eq!(
        verdict(check).errors[0].message,
        "this header map is used after `body()` on line 2 of b.lua has waited, which destroys it"
    );
}

#[test]
fn a_function_needs_room_for_the_loop_counter() {
    let source = |upvalues: usize| {
        let names = (0..upvalues).map(|n| format!("v{n}")).collect::<Vec<_>>().join(", ");
        format!("local {names}\nfunction envoy_on_request() return {names} end")
    };
    assert!(verdict(strict(&source(59))).is_accepted());
    assert!(verdict(in_mode(ValidationMode::InsecureSyntax, &source(60))).is_accepted());
    let verdict = verdict(strict(&source(60)));
    assert_eq!((codes(&verdict), verdict.errors[0].line), (vec!["lua-too-complex"], Some(2)));
}

#[test]
fn calls_that_multiply_do_not_exhaust_the_check() {
    let level = |n| {
        format!("function f{n}(h, m) if m:get('a') then f{0}(h, m) end f{0}(h, h:headers()) end\n", n + 1)
    };
    let levels: String = (0..60).map(level).collect();
    let source = format!(
        "{levels}function f60() end\nfunction never(h) f0(h, h:headers()) end
        function envoy_on_request(h) if os.time() == 1 then never(h) end end"
    );
    assert_eq!(verdict(strict(&source)), Verdict::default());
}

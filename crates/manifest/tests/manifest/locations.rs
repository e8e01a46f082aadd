//! A diagnostic is drawn at the text that it is about, unless that is a Secret's.

use portico_api::{Diagnostic, FieldPath, TextPosition};
use portico_manifest::{Location, Manifests};
use serde_json::json;

use crate::{GUARD, parse, route};

fn about_last(manifests: &Manifests, field: &str) -> Diagnostic {
    let object = manifests.objects().last().expect("there is an object");
    Diagnostic::error("test", "", "").at(object.id(), FieldPath::new(field))
}

fn marked(location: &Location) -> &str {
    &location.excerpt.text[location.excerpt.span.clone()]
}

#[test]
fn a_field_is_found_or_else_what_is_around_it() {
    let manifests = parse(&format!("# é\n{}{GUARD}", route("shop", "a.example")).replace('\n', "\r\n"));
    let cases = [
        ("spec.targetRefs[0].name", (17, 63, "shop")),
        (
            "spec.targetRefs[0].sectionName",
            (17, 5, "{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop}"),
        ),
        ("spec.lua", (18, 3, "lua")),
        ("spec.lua[7].inline", (18, 3, "lua")),
        ("", (14, 9, "guard")),
    ];
    let problems = manifests.locate_all(cases.map(|(field, _)| about_last(&manifests, field)));
    for (problem, (field, expected)) in problems.iter().zip(cases) {
        let location = problem.location.as_ref().unwrap();
        assert_eq!((location.line, location.column, marked(location)), expected, "{field}");
    }
}

#[test]
fn a_place_in_a_script_is_found_in_every_style() {
    // In each, `boom` is on line 2 of the script, at column 7. The scalar starts on line 10.
    for (scalar, line) in [
        ("|\n      a()\n      b(é); boom()\n", 12),
        ("|2- # comment\n\n      b(é); boom()\n", 12),
        ("|\n      'a'\n      b''); boom()\n", 12),
        (">\n      a()\n\n      b(é);\n      boom()\n", 14),
        ("a()\n\n      b(é); boom()\n", 12),
        ("'a(''x'')\n\n      b(é); boom()'\n", 12),
        ("\"a(\\\"\\ud83d\\ude00\\\")\\nb(\\u00e9);\\\n      \\ boom()\"\n", 11),
    ] {
        let manifests = parse(&GUARD.replace("first()\n", scalar));
        let at = |line, column| {
            let inner_position = Some(TextPosition { line, column });
            manifests
                .locate(&Diagnostic { inner_position, ..about_last(&manifests, "spec.lua[0].inline") })
                .unwrap()
        };
        let word = at(2, Some(7));
        assert_eq!((word.line, marked(&word)), (line, "boom"), "{scalar}");
        assert!(marked(&at(2, None)).starts_with('b'), "{scalar}");
        assert_eq!(marked(&at(99, None)), ")", "{scalar}");
    }
}

#[test]
fn nothing_shows_a_secrets_values() {
    let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": "hunter2"}});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "Wrong"}});
    for text in [
        format!("{head}data:\n  a: hunter2"),
        format!("{head}data: hunter2"),
        format!("{head}data: [hunter2]"),
        format!("{head}stringData: {{a: [hunter2]}}"),
        format!("{head}stringData: {{a: hunter2, a: hunter2x}}"),
        format!("{head}stringData: {{a b: hunter2}}"),
        format!("{head}stringDta: {{a: hunter2}}"),
        format!("{head}stringData:\n  a: \"hunter2"),
        format!("{head}stringData:\n  a: *hunter2"),
        format!("{head}stringData:\n  a: hunter2: x"),
        format!("{head}stringData:\n  a: |\n---\nhunter2"),
        "data:\n  a: @hunter2".to_owned(),
        secret.to_string().replace("Secret", "Secrets"),
        secret.to_string().replace("apiVersion", "version"),
        json!({"apiVersion": "v1", "kind": "List", "items": [secret, namespace, secret]}).to_string(),
    ] {
        let manifests = parse(&text);
        let shown = format!("{:?}", manifests.problems().collect::<Vec<_>>());
        assert!(shown.contains("Location") && !shown.contains("hunter2"), "{text}\n{shown}");
    }

    let manifests = parse(&format!("{head}stringData:\n  tls.key: hunter2"));
    let location = manifests.locate(&about_last(&manifests, "data[tls.key]")).unwrap();
    assert_eq!((location.line, location.excerpt.text.as_str()), (5, "tls.key: (not shown)"));
}

//! Which files of a folder are read.

use std::os::unix::fs::symlink;

use portico_manifest::Manifests;

use crate::{codes, names, read, route, write};

#[test]
fn a_folder_gives_its_manifests_once_each_and_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for (file, name) in [("b.yml", "b"), ("a/deep/a.yaml", "a"), ("..2025/c.yaml", "c")] {
        write(root, file, route(name, "a.example"));
    }
    for file in [".hidden.yaml", ".git/a.yaml", "b.yml~", "#b.yml#", "b.yml.bak", "README.md"] {
        write(root, file, "{ not read");
    }
    for (target, link) in
        [("..2025", "..data"), ("..data/c.yaml", "c.yaml"), (".", "loop"), ("b.yml", "z.yaml")]
    {
        symlink(target, root.join(link)).unwrap();
    }
    let manifests = Manifests::read(&[root.to_owned(), root.join("b.yml")]).unwrap();
    assert_eq!((names(&manifests), codes(&manifests)), (vec!["a", "b", "c"], vec![]));
}

#[test]
fn other_yaml_is_passed_over_unless_it_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    write(root, "kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization");
    write(root, "Chart.yaml", "apiVersion: v2\nname: shop");
    write(root, "patch.json", r#"[{"op": "remove", "path": "/spec"}]"#);
    let values = write(root, "values.yaml", "items: [1, 2]");
    let manifests = read(root);
    assert_eq!(codes(&manifests), [""; 0]);
    assert_eq!(format!("{:?}", manifests.passed_over()), r#"{"Kustomization": 1, "non-manifest": 3}"#);
    assert_eq!(codes(&read(&values)), ["not-a-manifest"]);

    write(root, "route.yaml", route("a", "a.example").replace("kind", "knid"));
    write(root, "latin1.yaml", b"# caf\xe9");
    assert_eq!(codes(&read(root)), ["invalid-encoding", "not-a-manifest"]);
}

#[test]
fn a_path_that_cannot_be_read_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("guard.yaml");
    symlink("nowhere", &link).unwrap();
    for path in [link.clone(), folder.path().to_owned()] {
        assert_eq!(Manifests::read(&[path]).err().unwrap().path, link);
    }
}

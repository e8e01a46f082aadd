//! No annotation is said to work without a manifest that tries it.

use std::collections::BTreeSet;

use portico_ingress::catalog::{ANNOTATIONS, Support};

use super::shorthand::annotations;
use super::{manifest, manifests};

/// These show what happens to annotations that are refused or passed over.
const WITHOUT_EFFECT: [&str; 3] = ["ownership", "standard-rules", "unsupported"];

#[test]
fn every_annotation_that_works_is_tried() {
    let mut tried = BTreeSet::new();
    for file in std::fs::read_dir(manifests()).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if !WITHOUT_EFFECT.contains(&name) {
            tried.extend(annotations(&manifest(name)));
        }
    }
    let working = ANNOTATIONS.iter().filter(|it| !matches!(it.support, Support::Needless | Support::Lacking));
    let untried = Vec::from_iter(working.map(|it| it.name).filter(|name| !tried.contains(*name)));
    assert!(untried.is_empty(), "{untried:?}");
}

//! Manifests in, objects and problems out.

mod cases;
mod folders;
mod following;
mod formats;
mod guards;
mod limits;
mod locations;

use std::fs;
use std::path::{Path, PathBuf};

use portico_manifest::Manifests;

fn parse(text: &str) -> Manifests {
    Manifests::from_text("test.yaml", text)
}

fn read(path: &Path) -> Manifests {
    Manifests::read(&[path.to_owned()]).expect("the path is readable")
}

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().expect("it is in the folder")).expect("the folder is writable");
    fs::write(&path, content).expect("the folder is writable");
    path
}

fn names(manifests: &Manifests) -> Vec<&str> {
    manifests.objects().map(|object| object.id().name.name.as_str()).collect()
}

fn codes(manifests: &Manifests) -> Vec<&str> {
    manifests.problems().map(|problem| problem.diagnostic.code.as_str()).collect()
}

fn route(name: &str, host: &str) -> String {
    format!(
        "---\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata:\n  name: {name}\n\
         spec:\n  hostnames:\n  - {host}\n"
    )
}

const GUARD: &str = "---
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata:
  name: guard
spec:
  targetRefs:
  - {group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop}
  lua:
  - inline: first()
  - inline: second()
";

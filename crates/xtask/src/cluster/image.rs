//! A program and its libraries, packed as `docker save` would.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use crate::process::Run;

/// The user of the Dockerfile's image.
const USER: &str = "65532:65532";

pub(crate) struct Image {
    /// It is never pulled, so its tag must not be `latest`.
    pub(super) name: String,
    /// A path, or a name on `PATH`.
    program: PathBuf,
    arguments: &'static [&'static str],
    user: &'static str,
}

impl Image {
    /// `program` goes into /usr/local/bin, and is the entry point.
    pub(crate) fn of(name: &str, program: impl Into<PathBuf>) -> Self {
        Self { name: name.to_owned(), program: program.into(), arguments: &[], user: USER }
    }

    pub(crate) fn run_by_root(self) -> Self {
        Self { user: "0:0", ..self }
    }

    /// What holds each pod's namespaces open. node.sh names it too.
    pub(super) fn pause() -> Self {
        Self { arguments: &["sleep", "2147483647"], ..Self::of("localhost/pause:1", "busybox") }
    }

    /// Changes whenever the program is built again.
    pub(super) fn version(&self) -> Result<String> {
        let file = fs::metadata(self.source()?)?;
        Ok(format!("{}-{}", file.len(), file.modified()?.duration_since(std::time::UNIX_EPOCH)?.as_millis()))
    }

    /// Works in the empty `folder`, and gives the path of the archive.
    pub(super) fn pack(&self, folder: &Path) -> Result<PathBuf> {
        let entry = Path::new("/usr/local/bin").join(self.program.file_name().context("no program")?);
        let root = folder.join("root");
        self.fill(&root, &entry)?;
        tar(&root, "../layer.tar", &["--mode", "a+rX", "."])?;

        let entry = entry.to_string_lossy();
        let entry_point = [&[&*entry], self.arguments].concat();
        let config = json!({
            "architecture": if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" },
            "os": "linux",
            "rootfs": {"type": "layers", "diff_ids": [digest(&folder.join("layer.tar"))?]},
            "config": {"Entrypoint": entry_point, "User": self.user, "Env": ["PATH=/usr/local/bin"]},
        });
        let manifest = json!([{"Config": "config.json", "RepoTags": [self.name], "Layers": ["layer.tar"]}]);
        fs::write(folder.join("config.json"), config.to_string())?;
        fs::write(folder.join("manifest.json"), manifest.to_string())?;
        tar(folder, "image.tar", &["manifest.json", "config.json", "layer.tar"])?;
        Ok(folder.join("image.tar"))
    }

    fn source(&self) -> Result<PathBuf> {
        which::which(&self.program).with_context(|| format!("cannot find {}", self.program.display()))
    }

    fn fill(&self, root: &Path, entry: &Path) -> Result<()> {
        let place = |path: &Path| -> Result<PathBuf> {
            let place = root.join(path.strip_prefix("/")?);
            fs::create_dir_all(place.parent().unwrap_or(root))?;
            Ok(place)
        };
        let source = self.source()?;
        if source.starts_with(crate::workspace::target()) {
            Command::new("strip").arg("-o").arg(place(entry)?).arg(&source).run()?;
        } else {
            fs::copy(&source, place(entry)?)?;
        }
        // For a static program, ldd fails and lists nothing.
        let libraries = Command::new("ldd").arg(&source).output().context("cannot start ldd")?.stdout;
        for library in String::from_utf8(libraries)?.split_whitespace().filter(|word| word.starts_with('/')) {
            fs::copy(library, place(Path::new(library))?)?;
        }
        fs::create_dir(root.join("tmp"))?;
        Ok(fs::set_permissions(root.join("tmp"), fs::Permissions::from_mode(0o1777))?)
    }
}

fn tar(folder: &Path, archive: &str, arguments: &[&str]) -> Result<()> {
    Command::new("tar").current_dir(folder).args(["--create", "--file", archive]).args(arguments).run()
}

/// By `sha256sum`: in a debug build of xtask, hashing here would take many seconds.
fn digest(file: &Path) -> Result<String> {
    let line = Command::new("sha256sum").arg(file).read()?;
    Ok(format!("sha256:{}", line.split(' ').next().unwrap_or_default()))
}

//! Prepares the descriptors that `to_json` prints with. `envoy-types` ships them, but does not export them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{FieldDescriptorProto, FileDescriptorSet};

const ENVOY_TYPES_VERSION: &str = "0.7.7";
const DESCRIPTORS: &str = "src/generated/types.bin";
const NEWER_FIELDS: &str = "../../proto/envoy/lua.proto";
const ROUTE_PROTO: &str = "envoy/config/route/v3/route_components.proto";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={NEWER_FIELDS}");
    println!("cargo::rustc-env=ENVOY_TYPES_VERSION={ENVOY_TYPES_VERSION}");

    let path = in_registry().map_or_else(ask_cargo, Ok)?;
    let mut descriptors = FileDescriptorSet::decode(fs::read(path)?.as_slice())?;
    for file in &mut descriptors.file {
        file.source_code_info = None;
    }
    add_fields(&mut descriptors, &fs::read_to_string(NEWER_FIELDS)?)?;
    show_filter_config_as_empty(&mut descriptors)?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    Ok(())
}

/// A route turns a filter on with an empty `Any`, for which JSON has no form. `Empty` has the same bytes.
fn show_filter_config_as_empty(descriptors: &mut FileDescriptorSet) -> Result<()> {
    let file = descriptors
        .file
        .iter_mut()
        .find(|file| file.name() == ROUTE_PROTO)
        .ok_or("envoy-types has no routes")?;
    file.dependency.push("google/protobuf/empty.proto".to_owned());
    let messages = file.message_type.iter_mut().filter(|message| message.name() == "FilterConfig");
    let config = messages.flat_map(|message| &mut message.field).find(|field| field.name() == "config");
    config.ok_or("envoy-types has no FilterConfig")?.type_name = Some(".google.protobuf.Empty".to_owned());
    Ok(())
}

/// Tried first, since `cargo metadata` wants every dependency downloaded, even those that this build skips.
fn in_registry() -> Option<PathBuf> {
    let home =
        env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    let registries = fs::read_dir(home.join("registry/src")).ok()?.flatten();
    registries
        .map(|registry| registry.path().join(format!("envoy-types-{ENVOY_TYPES_VERSION}")).join(DESCRIPTORS))
        .find(|path| path.is_file())
}

/// For vendored and patched sources.
fn ask_cargo() -> Result<PathBuf> {
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--format-version=1", "--offline", "--filter-platform", &env::var("TARGET")?])
        .output()?;
    if !output.status.success() {
        return Err(format!("cannot find envoy-types: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest = packages
        .find(|package| package["name"] == "envoy-types")
        .and_then(|package| package["manifest_path"].as_str())
        .ok_or("`cargo metadata` does not list envoy-types")?;
    Ok(Path::new(manifest).with_file_name(DESCRIPTORS))
}

/// Reads the few forms that the file uses, so that a build needs no `protoc`.
fn add_fields(descriptors: &mut FileDescriptorSet, proto: &str) -> Result<()> {
    let (mut package, mut message) = ("", "");
    for line in proto.lines() {
        match line.trim_end_matches(';').split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["//", ..] | ["syntax", ..] | ["}"] => {}
            ["package", name] => package = name,
            ["message", name, "{"] => message = name,
            ["string", name, "=", number] => {
                let files = descriptors.file.iter_mut().filter(|file| file.package() == package);
                let descriptor = files
                    .flat_map(|file| &mut file.message_type)
                    .find(|descriptor| descriptor.name() == message)
                    .ok_or_else(|| format!("envoy-types has no message {package}.{message}"))?;
                descriptor.field.push(FieldDescriptorProto {
                    name: Some(name.to_owned()),
                    number: Some(number.parse()?),
                    label: Some(Label::Optional.into()),
                    r#type: Some(Type::String.into()),
                    ..Default::default()
                });
            }
            _ => return Err(format!("{NEWER_FIELDS}: cannot read `{line}`").into()),
        }
    }
    Ok(())
}

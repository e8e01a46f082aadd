//! Compiles the API's definition, with no need for `protoc`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use prost::Message;

const ROOT: &str = "../../proto";
const DEFINITION: &str = "portico/admin/v1/admin.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={ROOT}/{DEFINITION}");
    let descriptors = protox::compile([DEFINITION], [ROOT])?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    tonic_prost_build::configure()
        .build_transport(false)
        .message_attribute(".", "#[derive(serde::Serialize, serde::Deserialize)]")
        .message_attribute(".", r#"#[serde(default, rename_all = "camelCase")]"#)
        .compile_fds(descriptors)?;
    Ok(())
}

//! Functions of Envoy's API that the simulation does not write in Lua.

use base64::alphabet;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use mlua::{Lua, LuaString, Table};

/// Adds them to the table that the parts share.
pub(super) fn add(lua: &Lua, simulation: &Table) -> mlua::Result<()> {
    add_base64(lua, simulation)
}

/// Envoy decodes with or without padding, and overlooks white space and stray bits.
fn add_base64(lua: &Lua, simulation: &Table) -> mlua::Result<()> {
    let config = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    let lenient = GeneralPurpose::new(&alphabet::STANDARD, config);
    let decode = move |lua: &Lua, text: LuaString| {
        let mut text = text.as_bytes().to_vec();
        text.retain(|byte| !byte.is_ascii_whitespace());
        let is_half_padded = text.ends_with(b"=") && !text.len().is_multiple_of(4);
        lenient
            .decode(text)
            .ok()
            .filter(|_| !is_half_padded)
            .map(|bytes| lua.create_string(bytes))
            .transpose()
    };
    let encode = |_: &Lua, bytes: LuaString| Ok(BASE64_STANDARD.encode(bytes.as_bytes()));
    simulation.set("decode_base64", lua.create_function(decode)?)?;
    simulation.set("encode_base64", lua.create_function(encode)?)
}

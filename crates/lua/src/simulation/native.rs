//! Functions of Envoy's API that the simulation does not write in Lua.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use aws_lc_rs::signature::{self, ParsedPublicKey, VerificationAlgorithm};
use base64::alphabet;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use mlua::{Lua, LuaString, Table};

/// Adds them to the table that the parts share.
pub(super) fn add(lua: &Lua, simulation: &Table) -> mlua::Result<()> {
    add_base64(lua, simulation)?;
    add_signatures(lua, simulation)?;
    let is_ip = |_: &Lua, text: LuaString| Ok(is_ip_authority(&text.to_string_lossy()));
    simulation.set("is_ip_authority", lua.create_function(is_ip)?)
}

fn is_ip_authority(text: &str) -> bool {
    let bracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    text.parse::<SocketAddr>().is_ok()
        || text.parse::<Ipv4Addr>().is_ok()
        || bracketed.is_some_and(|address| address.parse::<Ipv6Addr>().is_ok())
}

/// Envoy decodes with or without padding, takes `.` for `=`, and overlooks white space and stray bits.
fn add_base64(lua: &Lua, simulation: &Table) -> mlua::Result<()> {
    let config = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    let lenient = GeneralPurpose::new(&alphabet::STANDARD, config);
    let decode = move |lua: &Lua, text: LuaString| {
        let mut text = text.as_bytes().to_vec();
        text.retain(|byte| !byte.is_ascii_whitespace() && *byte != 0x0b);
        text.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'=');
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

/// By hash, for each kind of key. Envoy also knows the few pairs that are missing, whose signatures fail here.
const ALGORITHMS: [(&str, &[&dyn VerificationAlgorithm]); 5] = [
    (
        "sha1",
        &[
            &signature::RSA_PKCS1_1024_8192_SHA1_FOR_LEGACY_USE_ONLY,
            &signature::ECDSA_P256_SHA1_ASN1,
            &signature::ECDSA_P521_SHA1_ASN1,
        ],
    ),
    ("sha224", &[&signature::ECDSA_P521_SHA224_ASN1]),
    (
        "sha256",
        &[
            &signature::RSA_PKCS1_1024_8192_SHA256_FOR_LEGACY_USE_ONLY,
            &signature::ECDSA_P256_SHA256_ASN1,
            &signature::ECDSA_P384_SHA256_ASN1,
            &signature::ECDSA_P521_SHA256_ASN1,
        ],
    ),
    (
        "sha384",
        &[
            &signature::RSA_PKCS1_2048_8192_SHA384,
            &signature::ECDSA_P256_SHA384_ASN1,
            &signature::ECDSA_P384_SHA384_ASN1,
            &signature::ECDSA_P521_SHA384_ASN1,
        ],
    ),
    (
        "sha512",
        &[
            &signature::RSA_PKCS1_1024_8192_SHA512_FOR_LEGACY_USE_ONLY,
            &signature::ECDSA_P256_SHA512_ASN1,
            &signature::ECDSA_P384_SHA512_ASN1,
            &signature::ECDSA_P521_SHA512_ASN1,
        ],
    ),
];

fn add_signatures(lua: &Lua, simulation: &Table) -> mlua::Result<()> {
    let is_key = |_: &Lua, der: LuaString| Ok(is_public_key(&der.as_bytes()));
    let fault = |_: &Lua, (hash, key, signature, data): (LuaString, LuaString, LuaString, LuaString)| {
        Ok(verify(&hash.to_string_lossy(), &key.as_bytes(), &signature.as_bytes(), &data.as_bytes()).err())
    };
    simulation.set("is_public_key", lua.create_function(is_key)?)?;
    simulation.set("signature_fault", lua.create_function(fault)?)
}

fn is_public_key(der: &[u8]) -> bool {
    const SEQUENCE: u8 = 0x30;
    // The library also reads bare keys. Envoy wants a SubjectPublicKeyInfo: a sequence that starts with one.
    let [SEQUENCE, length, rest @ ..] = der else { return false };
    let further_length_bytes = length.saturating_sub(0x80);
    let mut algorithms = ALGORITHMS.iter().flat_map(|(_, algorithms)| *algorithms);
    rest.get(usize::from(further_length_bytes)) == Some(&SEQUENCE)
        && (is_ed25519(der) || algorithms.any(|&algorithm| ParsedPublicKey::new(algorithm, der).is_ok()))
}

fn is_ed25519(der: &[u8]) -> bool {
    ParsedPublicKey::new(&signature::ED25519, der).is_ok()
}

/// Fails in Envoy's words.
fn verify(hash: &str, key: &[u8], signature: &[u8], data: &[u8]) -> Result<(), String> {
    let (_, algorithms) = ALGORITHMS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(hash))
        .ok_or_else(|| format!("{hash} is not supported."))?;
    if is_ed25519(key) {
        return Err("Failed to initialize digest verify.".into());
    }
    let key = algorithms.iter().find_map(|&algorithm| ParsedPublicKey::new(algorithm, key).ok());
    key.and_then(|key| key.verify_sig(data, signature).ok())
        .ok_or("Failed to verify digest. Error code: 0".into())
}

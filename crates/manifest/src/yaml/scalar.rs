//! What a scalar means to kubectl, whose parser follows YAML 1.1: `on` is true, and `010` is eight.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Number;

use super::Data;

/// `tag` is the name after `!!`; an empty one stands for any other tag. `Err` says what is wrong.
pub(super) fn resolve<'a>(
    text: Cow<'a, str>,
    plain: bool,
    tag: Option<&str>,
) -> Result<Data<'a>, &'static str> {
    let tag = match tag {
        None if plain => return Ok(resolve_plain(&text)?.unwrap_or(Data::Text(text))),
        Some("binary") => return decode_binary(&text),
        Some(tag @ ("null" | "bool" | "int" | "float")) => tag,
        _ => return Ok(Data::Text(text)),
    };
    match (tag, resolve_plain(&text)?) {
        ("null", Some(data @ Data::Null))
        | ("bool", Some(data @ Data::Boolean(_)))
        | ("int" | "float", Some(data @ Data::Number(_))) => Ok(data),
        _ => Err("the value is not of the type that its tag names"),
    }
}

fn decode_binary(text: &str) -> Result<Data<'static>, &'static str> {
    let encoded: String = text.split_whitespace().collect();
    let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| "the `!!binary` value is not base64")?;
    Ok(Data::Text(String::from_utf8_lossy(&bytes).into_owned().into()))
}

/// `None` for ordinary text.
fn resolve_plain(text: &str) -> Result<Option<Data<'static>>, &'static str> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Data::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Some(Data::Boolean(true))
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Some(Data::Boolean(false))
        }
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) => None,
        _ if is_not_finite(text) => return Err("JSON has no infinity and no NaN"),
        _ => number(&text.replace('_', "")).map(Data::Number),
    })
}

fn is_not_finite(text: &str) -> bool {
    matches!(text, ".nan" | ".NaN" | ".NAN")
        || matches!(text.strip_prefix(['+', '-']).unwrap_or(text), ".inf" | ".Inf" | ".INF")
}

fn number(text: &str) -> Option<Number> {
    integer(text).or_else(|| {
        let float: f64 = text.parse().ok()?;
        // kubectl sends `80.0` as `80`.
        let is_whole = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
        if is_whole { Some((float as i64).into()) } else { Number::from_f64(float) }
    })
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Number::from_i128(if text.starts_with('-') { -size } else { size })
}

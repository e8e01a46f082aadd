//! nginx's log formats, in Envoy's notation.

use std::collections::BTreeMap;

use portico_api::Str;
use portico_model::LogFormat;
use serde_json::Value;

/// Each of nginx's variables, with what stands for it. Envoy counts milliseconds, so 12 of them read `12e-3` seconds.
const VARIABLES: [(&str, &str); 37] = [
    ("args", "%QUERY_PARAMS(ORIG)%"),
    ("body_bytes_sent", "%BYTES_SENT%"),
    ("bytes_sent", "%DOWNSTREAM_WIRE_BYTES_SENT%"),
    ("connection", "%CONNECTION_ID%"),
    ("host", "%REQ(:AUTHORITY)%"),
    ("http_host", "%REQ(:AUTHORITY)%"),
    ("ingress_name", "%METADATA(ROUTE:portico:route)%"),
    ("msec", "%START_TIME(%s.%3f)%"),
    ("namespace", "%METADATA(ROUTE:portico:namespace)%"),
    ("proxy_add_x_forwarded_for", "%REQ(X-FORWARDED-FOR)%"),
    ("proxy_alternative_upstream_name", ""),
    ("proxy_protocol_addr", "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"),
    ("proxy_upstream_name", "%UPSTREAM_CLUSTER%"),
    ("query_string", "%QUERY_PARAMS(ORIG)%"),
    ("remote_addr", "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"),
    ("remote_user", "-"),
    ("req_id", "%REQ(X-REQUEST-ID)%"),
    ("request", "%REQ(:METHOD)% %REQ(:PATH)% %PROTOCOL%"),
    ("request_id", "%REQ(X-REQUEST-ID)%"),
    ("request_length", "%DOWNSTREAM_WIRE_BYTES_RECEIVED%"),
    ("request_method", "%REQ(:METHOD)%"),
    ("request_time", "%DURATION%e-3"),
    ("request_uri", "%REQ(:PATH)%"),
    ("scheme", "%REQ(X-FORWARDED-PROTO)%"),
    ("server_protocol", "%PROTOCOL%"),
    ("service_name", "%CLUSTER_METADATA(portico:backend)%"),
    ("ssl_cipher", "%DOWNSTREAM_TLS_CIPHER%"),
    ("ssl_protocol", "%DOWNSTREAM_TLS_VERSION%"),
    ("status", "%RESPONSE_CODE%"),
    ("time_iso8601", "%START_TIME(%Y-%m-%dT%H:%M:%S+00:00)%"),
    ("time_local", "%START_TIME(%d/%b/%Y:%H:%M:%S +0000)%"),
    ("upstream_addr", "%UPSTREAM_HOST%"),
    ("upstream_connect_time", "%COMMON_DURATION(US_CX_BEG:US_CX_END:ms)%e-3"),
    ("upstream_response_length", "%BYTES_SENT%"),
    ("upstream_response_time", "%COMMON_DURATION(US_TX_BEG:US_RX_END:ms)%e-3"),
    ("upstream_status", "%RESPONSE_CODE%"),
    ("uri", "%PATH(NQ)%"),
];

/// ingress-nginx's own.
pub(crate) const USUAL: &str = concat!(
    r#"$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" "#,
    "$request_length $request_time [$proxy_upstream_name] [$proxy_alternative_upstream_name] $upstream_addr ",
    "$upstream_response_length $upstream_response_time $upstream_status $req_id",
);

/// The variables that Portico lacks are logged as `-`, and added to `lacking`.
pub(crate) fn translate(format: &str, is_json: bool, lacking: &mut Vec<String>) -> LogFormat {
    match is_json.then(|| fields(format)).flatten() {
        Some(fields) => LogFormat::Json(Some(
            fields.into_iter().map(|(name, text)| (name, line(&text, lacking))).collect(),
        )),
        None => LogFormat::Text(Some(line(&format.replace('\n', " "), lacking))),
    }
}

/// Those of an object within are named `outer.inner`.
fn fields(format: &str) -> Option<BTreeMap<Str, String>> {
    fn flatten(prefix: &str, value: Value, fields: &mut BTreeMap<Str, String>) {
        match value {
            Value::Object(inner) => {
                inner.into_iter().for_each(|(name, it)| flatten(&format!("{prefix}{name}."), it, fields))
            }
            other => {
                let text = other.as_str().map_or_else(|| other.to_string(), str::to_owned);
                fields.insert(prefix.trim_end_matches('.').into(), text);
            }
        }
    }
    // A number's variable stands without quotes.
    let quoted = format.split('"').enumerate().map(|(index, part)| match part.split_once('$') {
        Some((before, rest)) if index % 2 == 0 => {
            let (name, after) = split_name(rest);
            format!(r#"{before}"${name}"{after}"#)
        }
        _ => part.to_owned(),
    });
    let object: serde_json::Map<_, _> = serde_json::from_str(&Vec::from_iter(quoted).join("\"")).ok()?;
    let mut fields = BTreeMap::new();
    flatten("", object.into(), &mut fields);
    Some(fields)
}

fn line(mut format: &str, lacking: &mut Vec<String>) -> Str {
    let mut result = String::new();
    while let Some((before, rest)) = format.split_once('$') {
        let name;
        (name, format) = split_name(rest);
        result += &before.replace('%', "%%");
        result += &operator(name).unwrap_or_else(|| {
            lacking.push(format!("${name}"));
            "-".into()
        });
    }
    (result + &format.replace('%', "%%")).into()
}

fn split_name(text: &str) -> (&str, &str) {
    let is_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let braced = text
        .strip_prefix('{')
        .and_then(|it| it.split_once('}'))
        .filter(|(name, _)| name.chars().all(is_name));
    braced.unwrap_or_else(|| text.split_at(text.find(|it| !is_name(it)).unwrap_or(text.len())))
}

fn operator(name: &str) -> Option<String> {
    let header =
        |prefix| name.strip_prefix(prefix).filter(|it: &&str| !it.is_empty()).map(|it| it.replace('_', "-"));
    (VARIABLES.iter().find(|(known, _)| *known == name).map(|(_, operator)| (*operator).to_owned()))
        .or_else(|| Some(format!("%REQ({})%", header("http_")?)))
        .or_else(|| Some(format!("%RESP({})%", header("sent_http_").or_else(|| header("upstream_http_"))?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_fields_and_names_what_it_lacks() {
        let mut lacking = Vec::new();
        let format = translate(
            r#"{"s": $status, "http": {"ua": "100% $http_user_agent", "c": "$geoip_city"}}"#,
            true,
            &mut lacking,
        );
        let fields = [("s", "%RESPONSE_CODE%"), ("http.ua", "100%% %REQ(user-agent)%"), ("http.c", "-")];
        assert_eq!(
            format,
            LogFormat::Json(Some(fields.map(|(name, text)| (name.into(), text.into())).into()))
        );
        assert_eq!(lacking, ["$geoip_city"]);
    }
}

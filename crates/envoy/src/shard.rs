//! Sends each request to the route table that has its host, where a port has several.
//!
//! A filter cannot do that: until the table is chosen there is no route, so the route's guards would be left out of
//! the request's filters. The key is set by an early header mutation, where Envoy offers no hash but has regular
//! expressions. So a hostname's shard is the XOR of a code for each character, and each bit of that is whether the
//! name has an odd number of the characters whose codes have the bit.

use std::ops::Range;

use envoy_types::pb::envoy::config::core::v3::{ConfigSource, HeaderValueOption};
use envoy_types::pb::envoy::config::route::v3::ScopedRouteConfiguration;
use envoy_types::pb::envoy::config::route::v3::scoped_route_configuration::{Key, key};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::http_connection_manager::RouteSpecifier;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::scoped_routes::scope_key_builder::{
    FragmentBuilder, fragment_builder,
};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::scoped_routes::{
    ConfigSpecifier, ScopeKeyBuilder,
};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{ScopedRds, ScopedRoutes};
use envoy_types::pb::xds::core::v3::Authority;
use portico_model::{Hostname, PortId, Shards, Str};

use crate::proto::ads;
use crate::{headers, port_name};

/// Holds the name of the request's table, over whatever the client sent. The table takes it off again.
pub(crate) const KEY: &str = "x-portico-shard";

/// No dot, so that a trailing one changes nothing.
const ALPHABET: &str = "0123456789abcdefghijklmnopqrstuvwxyz";
/// Those of the digits are chosen to spread numbered hosts. They must be the same in every release, since a proxy
/// gets its listeners and its tables apart.
const CODES: [u8; ALPHABET.len()] = [
    21, 23, 18, 63, 48, 59, 34, 33, 1, 57, 50, 37, 41, 46, 16, 20, 4, 47, 12, 62, 51, 42, 39, 56, 31, 55, 45,
    30, 44, 38, 8, 10, 7, 60, 2, 58,
];

/// A shard's table, and its scope. With one shard, that is the port's name.
pub fn table_name(port: PortId, shards: Shards, shard: usize) -> Str {
    if shards == Shards::ONE { port_name(port) } else { format!("{}{shard}", prefix(port, shards)).into() }
}

pub(crate) fn prefix(port: PortId, shards: Shards) -> String {
    format!("{}-of-{}-", port_name(port), shards.count())
}

/// The shards whose tables must have a host: one, or for a wildcard all.
pub fn shards_of(hostname: &Hostname, shards: Shards) -> Range<usize> {
    let name = hostname.as_str();
    if name.starts_with('*') {
        return 0..shards.count();
    }
    let codes = name.chars().filter_map(|character| Some(CODES[ALPHABET.find(character)?]));
    let shard = usize::from(codes.fold(0, |hash, code| hash ^ code)) % shards.count();
    shard..shard + 1
}

/// What leads the requests with this key to the table of the same name.
pub fn scope(table: &str) -> ScopedRouteConfiguration {
    let fragment = key::Fragment { r#type: Some(key::fragment::Type::StringKey(table.into())) };
    ScopedRouteConfiguration {
        name: table.into(),
        route_configuration_name: table.into(),
        key: Some(Key { fragments: vec![fragment] }),
        ..Default::default()
    }
}

pub(crate) fn scoped_routes(port: PortId, shards: Shards) -> RouteSpecifier {
    let extract_type = Some(fragment_builder::header_value_extractor::ExtractType::Index(0));
    let header =
        fragment_builder::HeaderValueExtractor { name: KEY.into(), extract_type, ..Default::default() };
    let fragment = FragmentBuilder { r#type: Some(fragment_builder::Type::HeaderValueExtractor(header)) };
    // Envoy makes no use of the authority, but listeners with equal settings here share one subscription. A new
    // listener would then be ready at once, and answer 404 until its own scopes had come.
    let authorities = vec![Authority { name: prefix(port, shards) }];
    let source = ads().map(|source| ConfigSource { authorities, ..source });
    let discovery = ScopedRds { scoped_rds_config_source: source, ..Default::default() };
    RouteSpecifier::ScopedRoutes(ScopedRoutes {
        name: port_name(port).into(),
        scope_key_builder: Some(ScopeKeyBuilder { fragments: vec![fragment] }),
        rds_config_source: ads(),
        config_specifier: Some(ConfigSpecifier::ScopedRds(discovery)),
    })
}

pub(crate) fn key(port: PortId, shards: Shards) -> HeaderValueOption {
    let term = |bit| format!("(request.host.matches('{}')?0:{})", even_in(bit), 1 << bit);
    let number = Vec::from_iter((0..shards.bits()).map(term)).join("+");
    headers::set_format(KEY, &format!("{}%CEL({number})%", prefix(port, shards)))
}

/// Lua that sets the key anew through the handle `h`, as [`key`] does, for a request whose headers may have changed.
pub(crate) fn key_script(port: PortId, shards: Shards) -> String {
    let (prefix, count) = (prefix(port, shards), shards.count());
    let codes = CODES.map(|code| code.to_string()).join(",");
    format!(
        "local codes,hash,headers={{{codes}}},0,h:headers() \
         for c in (headers:get(':authority') or ''):match('^[^:]*'):gmatch('[0-9a-zA-Z]') do \
         hash=bit.bxor(hash,codes[tonumber(c,36)+1]) end \
         local key='{prefix}'..hash%{count} \
         if headers:get('{KEY}')~=key then headers:replace('{KEY}',key) h:clearRouteCache() end"
    )
}

/// Matches an authority whose host, in any case, has an even number of the characters with this bit.
fn even_in(bit: u32) -> String {
    let marked = ALPHABET.chars().zip(CODES).filter(|(_, code)| code >> bit & 1 == 1);
    let marked: String = marked.map(|(character, _)| character).collect();
    format!("(?i)^(?:[^{marked}:]|[{marked}][^{marked}:]*[{marked}])*(?::|$)")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(name: impl Fn(usize) -> String) -> [usize; 64] {
        let mut sizes = [0; 64];
        for number in 0..5_000 {
            sizes[shards_of(&Hostname::new(&name(number)), Shards::new(64).unwrap()).start] += 1;
        }
        sizes
    }

    #[test]
    fn no_shard_has_twice_its_share_of_numbered_hosts() {
        assert!(
            sizes(|number| format!("app-{number}.example.com")).iter().all(|size| *size < 2 * 5_000 / 64)
        );
    }

    #[test]
    fn hosts_keep_their_shards() {
        let shard = |name| shards_of(&Hostname::new(name), Shards::new(64).unwrap());
        assert_eq!(
            [shard("shop.example.com"), shard(ALPHABET), shard("*.example.com")],
            [14..15, 4..5, 0..64]
        );
    }
}

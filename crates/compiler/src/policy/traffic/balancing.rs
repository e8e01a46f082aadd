//! Choosing an endpoint.

use itertools::Itertools;
use portico_api::Str;
use portico_api::policy::{ConsistentHash, HashCookie, HashSource, LoadBalancer, Named};
use portico_model::{Balancing, Hashed};

use crate::fault::{Fault, Place};
use crate::route::headers;
use crate::value;

/// A proxy fills each cluster's table anew whenever its endpoints change, while all other changes wait.
const LARGEST_TABLE: u32 = 65_537;

pub(super) fn compile(spec: &LoadBalancer, place: &Place) -> Result<(Balancing, Vec<Hashed>), Fault> {
    let slow_start =
        value::positive(spec.slow_start.as_ref().map(|it| it.window), place, "slowStart.window")?;
    let balancing = match (spec.r#type.as_str(), &spec.consistent_hash) {
        ("RoundRobin", None) => Balancing::RoundRobin { slow_start },
        ("LeastRequest", None) => Balancing::LeastRequest { slow_start },
        ("Random" | "ConsistentHash", _) if slow_start.is_some() => {
            return Err(place
                .field("slowStart")
                .invalid("this type has no slow start", "use RoundRobin or LeastRequest"));
        }
        ("Random", None) => Balancing::Random,
        ("ConsistentHash", Some(hash)) => return consistent(hash, &place.field("consistentHash")),
        ("RoundRobin" | "LeastRequest" | "Random" | "ConsistentHash", _) => {
            return Err(place.invalid(
                "`consistentHash` goes with type ConsistentHash, and only with that",
                "give both or neither",
            ));
        }
        (other, _) => {
            return Err(place
                .field("type")
                .unknown_value(other, "RoundRobin, LeastRequest, Random or ConsistentHash"));
        }
    };
    Ok((balancing, Vec::new()))
}

fn consistent(spec: &ConsistentHash, place: &Place) -> Result<(Balancing, Vec<Hashed>), Fault> {
    let table_size = spec.table_size.unwrap_or(LARGEST_TABLE);
    if table_size > LARGEST_TABLE
        || (2..=table_size.isqrt()).any(|divisor| table_size.is_multiple_of(divisor))
    {
        let message = format!("{table_size} is not a prime of at most {LARGEST_TABLE}");
        return Err(place.field("tableSize").invalid(message, "leave the field out"));
    }
    let header = |header: &Named| Ok(Hashed::Header(headers::matchable_name(&header.name, place)?));
    let parameter = |parameter: &Named| Ok(Hashed::Parameter(value::word(&parameter.name, place)?));
    let hashed: Result<Vec<_>, Fault> = match spec.r#type {
        HashSource::SourceIP => Ok(vec![Hashed::Address]),
        HashSource::Header => spec.header.iter().map(header).collect(),
        HashSource::Headers => spec.headers.iter().map(header).collect(),
        HashSource::QueryParams => spec.query_params.iter().map(parameter).collect(),
        HashSource::Cookie => spec.cookie.iter().map(|spec| cookie(spec, &place.field("cookie"))).collect(),
    };
    let hashed = Some(hashed?).filter(|hashed| !hashed.is_empty()).ok_or_else(|| {
        place.invalid(
            format!("type {:?} names nothing to hash", spec.r#type),
            "set the field of the same name",
        )
    })?;
    Ok((Balancing::ConsistentHash { table_size }, hashed))
}

fn cookie(spec: &HashCookie, place: &Place) -> Result<Hashed, Fault> {
    let attribute = |(name, value): (&Str, &Str)| {
        let place = place.field("attributes");
        Ok::<_, Fault>((headers::cookie_name(name, &place)?, headers::value(value, &place)?))
    };
    Ok(Hashed::Cookie {
        name: headers::cookie_name(&spec.name, &place.field("name"))?,
        lifetime: value::duration(spec.ttl),
        // Or a browser would keep one for each folder.
        path: Str::new_static("/"),
        attributes: spec.attributes.iter().map(attribute).try_collect()?,
    })
}

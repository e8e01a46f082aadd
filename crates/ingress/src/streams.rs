//! The ConfigMaps of TCP and UDP services.

use portico_api::Name;
use portico_api::core::ConfigMap;
use portico_api::ingress::BackendPort;

/// An entry such as `"5432": db/postgres:5432:PROXY:PROXY`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamService {
    pub port: u16,
    pub service: Name,
    pub service_port: BackendPort,
    pub expects_proxy_protocol: bool,
    pub sends_proxy_protocol: bool,
}

/// Each key, with `None` where its entry cannot be read.
pub fn stream_services(map: &ConfigMap) -> impl Iterator<Item = (&str, Option<StreamService>)> {
    map.data.iter().map(|(key, value)| (key.as_str(), parse(key, value.trim())))
}

fn parse(key: &str, value: &str) -> Option<StreamService> {
    let mut fields = value.split(':');
    let ((namespace, name), port) = (fields.next()?.split_once('/')?, fields.next()?);
    let mut proxy_protocol = || match fields.next().unwrap_or_default() {
        "" => Some(false),
        word => word.eq_ignore_ascii_case("PROXY").then_some(true),
    };
    let number = port.parse().ok();
    Some(StreamService {
        port: key.parse().ok().filter(|port: &u16| *port > 0 && port.to_string() == key)?,
        service: Name::new(namespace, name),
        service_port: BackendPort { name: number.is_none().then(|| port.into()), number },
        expects_proxy_protocol: proxy_protocol()?,
        sends_proxy_protocol: proxy_protocol()?,
    })
}

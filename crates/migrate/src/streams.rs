//! The ConfigMaps of TCP and UDP services, as listeners and routes.

use portico_api::{FieldPath, Kind};
use portico_ingress::{StreamService, stream_services};
use serde_json::json;

use crate::Input;
use crate::class::Class;
use crate::listeners::Listeners;
use crate::output::{Output, Subject};
use crate::rule::backend::port_number;
use crate::value::target;

pub(crate) fn write(input: &Input, class: &Class, listeners: &mut Listeners, out: &mut Output) {
    for (name, (kind, protocol)) in
        class.streams.iter().zip([(Kind::TcpRoute, "TCP"), (Kind::UdpRoute, "UDP")])
    {
        let Some(name) = name else { continue };
        let Some(map) = input.config_map(name) else {
            let message = format!("the ConfigMap {name} is missing, so no {protocol} port is moved");
            out.differs(&class.subject(), message, "add it to the input");
            continue;
        };
        for (key, entry) in stream_services(map) {
            let subject = Subject(name.of_kind(Kind::ConfigMap), FieldPath::new("data").item(key));
            match entry {
                None => out.differs(
                    &subject,
                    "the entry cannot be read, and is left out",
                    "write it as `NAMESPACE/SERVICE:PORT`",
                ),
                Some(_) if !class.gateway.is_new => {
                    let message = format!(
                        "the port is not moved, since Gateway {} is not rewritten",
                        class.gateway.name
                    );
                    out.needs_person(&subject, message, format!("add a {protocol} listener and a {kind}"));
                }
                Some(entry) => {
                    let port = port_number(
                        input,
                        &entry.service,
                        &entry.service_port,
                        kind == Kind::UdpRoute,
                        &subject,
                        out,
                    );
                    write_one(class, &entry, port, (kind, protocol), listeners, out);
                }
            }
        }
    }
}

fn write_one(
    class: &Class,
    entry: &StreamService,
    port: u16,
    (kind, protocol): (Kind, &str),
    listeners: &mut Listeners,
    out: &mut Output,
) {
    let (namespace, section) =
        (&entry.service.namespace, format!("{}-{}", protocol.to_lowercase(), entry.port));
    let listener =
        listeners.add_to_gateway(class, &section, protocol, entry.port, [namespace.clone()].into(), out);
    let spec = json!({
        "parentRefs": [listener.parent_ref(namespace)],
        "rules": [{"backendRefs": [{"name": entry.service.name, "port": port}]}],
    });
    let route = out.add(kind, namespace, &format!("{}-{}", entry.service.name, entry.port), &class.id, spec);
    if kind == Kind::UdpRoute {
        return;
    }
    if entry.sends_proxy_protocol {
        let spec =
            json!({"targetRefs": [target(kind, &route.name, None)], "proxyProtocol": {"version": "V1"}});
        out.add(Kind::BackendTrafficPolicy, namespace, &route.name, &class.id, spec);
    }
    if entry.expects_proxy_protocol != class.config.clients.socket.proxy_protocol.is_some() {
        let holder = &listener.holder;
        let spec = json!({
            "targetRefs": [target(holder.kind, &holder.name.name, Some(&section))],
            "mergeType": "Replace",
            "proxyProtocol": entry.expects_proxy_protocol.then(|| json!({})),
        });
        out.add(
            Kind::ClientTrafficPolicy,
            holder.namespace(),
            &format!("{}-{section}", holder.name.name),
            &class.id,
            spec,
        );
    }
}

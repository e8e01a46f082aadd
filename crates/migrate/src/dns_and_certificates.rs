//! What external-dns and cert-manager read from an Ingress, and have to find elsewhere once it is gone.

use std::collections::BTreeMap;

use portico_api::ingress::IngressTls;
use portico_api::{FieldPath, Name, ObjectId};
use serde_json::{Value, json};

use crate::class::Class;
use crate::output::{Output, Subject};
use crate::value::{items, text};
use crate::{Input, controller};

const DNS_PREFIXES: [&str; 2] = ["external-dns.alpha.kubernetes.io/", "external-dns.kubernetes.io/"];

/// Each annotation of cert-manager's, with the field of a Certificate that it sets.
const FIELDS: [(&str, &str, Form); 19] = [
    ("common-name", "commonName", Form::Text),
    ("duration", "duration", Form::Text),
    ("renew-before", "renewBefore", Form::Text),
    ("renew-before-percentage", "renewBeforePercentage", Form::Number),
    ("revision-history-limit", "revisionHistoryLimit", Form::Number),
    ("usages", "usages", Form::List),
    ("email-sans", "emailAddresses", Form::List),
    ("private-key-algorithm", "privateKey.algorithm", Form::Text),
    ("private-key-encoding", "privateKey.encoding", Form::Text),
    ("private-key-size", "privateKey.size", Form::Number),
    ("private-key-rotation-policy", "privateKey.rotationPolicy", Form::Text),
    ("subject-organizations", "subject.organizations", Form::List),
    ("subject-organizationalunits", "subject.organizationalUnits", Form::List),
    ("subject-countries", "subject.countries", Form::List),
    ("subject-provinces", "subject.provinces", Form::List),
    ("subject-localities", "subject.localities", Form::List),
    ("subject-postalcodes", "subject.postalCodes", Form::List),
    ("subject-streetaddresses", "subject.streetAddresses", Form::List),
    ("subject-serialnumber", "subject.serialNumber", Form::Text),
];

#[derive(Clone, Copy)]
enum Form {
    Text,
    Number,
    List,
}

type Annotations<'a> = BTreeMap<&'a str, &'a str>;

/// For the routes of an Ingress.
pub(crate) fn dns_annotations<'a>(input: &'a Input, ingress: &Name) -> Annotations<'a> {
    let mut all = input.annotations("Ingress", ingress);
    all.retain(|key, _| DNS_PREFIXES.iter().any(|it| key.starts_with(it)));
    all
}

pub(crate) fn write(input: &Input, class: &Class, out: &mut Output) {
    for member in &class.members {
        let id = &member.ingress.meta.id;
        for key in dns_annotations(input, &id.name).keys() {
            let help = "run it with `--source=gateway-httproute` before you delete an Ingress, or it removes the records";
            out.advise(&class.subject(), "external-dns finds its annotations on the routes", help);
            if key.ends_with("/target") {
                let message =
                    "external-dns takes a route's target from its Gateway, so the records would change";
                out.needs_person(&at(id, key), message, "put the annotation on the Gateway");
            }
        }
        let annotations = input.annotations("Ingress", &id.name);
        let is_managed = ["cert-manager.io/issuer", "cert-manager.io/cluster-issuer"]
            .iter()
            .any(|it| annotations.contains_key(it))
            || annotations.get("kubernetes.io/tls-acme") == Some(&"true");
        let entries = member
            .ingress
            .spec
            .tls
            .iter()
            .filter(|it| is_managed && !it.secret_name.is_empty() && !it.hosts.is_empty());
        for tls in entries {
            let hosts = member
                .ingress
                .spec
                .tls
                .iter()
                .filter(|it| it.secret_name == tls.secret_name)
                .flat_map(|it| it.hosts.clone());
            let tls = IngressTls { hosts: hosts.collect(), ..tls.clone() };
            certificate(input, class, id, &tls, &annotations, out);
        }
    }
}

fn at(id: &ObjectId, annotation: &str) -> Subject {
    Subject(id.clone(), FieldPath::new("metadata.annotations").item(annotation))
}

/// It has the name of the one that cert-manager made, since another name would have the certificate issued anew.
fn certificate(
    input: &Input,
    class: &Class,
    id: &ObjectId,
    tls: &IngressTls,
    annotations: &Annotations,
    out: &mut Output,
) {
    let name = Name::new(id.namespace().clone(), tls.secret_name.clone());
    let existing = input.document("Certificate", &name);
    let Some(spec) = existing.map(|it| it["spec"].clone()).or_else(|| described(input, tls, annotations))
    else {
        let message = "the issuer is cert-manager's default, which is not in the input, so nothing would renew the certificate";
        let help = "name it in `cert-manager.io/cluster-issuer`, or add the Certificate to the input";
        return out.needs_person(&at(id, "kubernetes.io/tls-acme"), message, help);
    };
    check_solver(input, class, id, &spec["issuerRef"], out);
    if existing
        .is_some_and(|it| items(&it["metadata"]["ownerReferences"]).all(|owner| owner["kind"] != "Ingress"))
    {
        return;
    }
    out.put_foreign("cert-manager.io/v1", "Certificate", &name, spec)["metadata"]["ownerReferences"] =
        json!([]);
    let message = "each Certificate takes over from one that its Ingress owns, and a server-side apply leaves that owner";
    out.advise(&class.subject(), message, "delete the Ingresses with `--cascade=orphan`");
}

fn described(input: &Input, tls: &IngressTls, annotations: &Annotations) -> Option<Value> {
    let get = |key: &str| annotations.get(format!("cert-manager.io/{key}").as_str()).copied();
    let issuer = match (get("cluster-issuer"), get("issuer")) {
        (Some(name), _) => json!({"kind": "ClusterIssuer", "name": name}),
        (_, Some(name)) => {
            json!({"group": get("issuer-group"), "kind": get("issuer-kind").unwrap_or("Issuer"), "name": name})
        }
        _ => default_issuer(input)?,
    };
    let mut spec = json!({"secretName": tls.secret_name, "dnsNames": tls.hosts, "issuerRef": issuer});
    for (key, field, form) in FIELDS {
        let Some(value) = get(key) else { continue };
        *field.split('.').fold(&mut spec, |object, name| &mut object[name]) = match form {
            Form::Text => value.into(),
            Form::Number => value.parse::<u32>().ok().into(),
            Form::List => value.split(',').map(str::trim).collect(),
        };
    }
    spec["secretTemplate"] =
        get("secret-template").and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
    Some(spec)
}

fn default_issuer(input: &Input) -> Option<Value> {
    let containers = input
        .documents("Deployment")
        .flat_map(|(_, it)| items(&it["spec"]["template"]["spec"]["containers"]));
    containers.map(controller::flags).find_map(|flags| {
        let get = |name: &str| flags.get(&format!("default-issuer-{name}"));
        Some(json!({"name": get("name")?, "kind": get("kind"), "group": get("group")}))
    })
}

fn check_solver(input: &Input, class: &Class, id: &ObjectId, issuer: &Value, out: &mut Output) {
    let (kind, name) = (issuer["kind"].as_str().unwrap_or("Issuer"), text(&issuer["name"]));
    let is_meant = |it: &Name| it.name == name && (kind != "Issuer" || it.namespace == *id.namespace());
    let help = format!(
        "give it an `http01.gatewayHTTPRoute` solver on Gateway {}, and turn on cert-manager's Gateway API support",
        class.gateway.name
    );
    let solvers =
        input.documents(kind).find(|(it, _)| is_meant(it)).map(|(_, it)| &it["spec"]["acme"]["solvers"]);
    let has = |way: &str| solvers.into_iter().flat_map(items).any(|it| it["http01"][way].is_object());
    let uses_ingress = has("ingress") && !has("gatewayHTTPRoute");
    if uses_ingress && !class.gateway.is_shared {
        let message =
            format!("{kind} `{name}` solves HTTP-01 with an Ingress, which the Gateway does not serve");
        out.needs_person(&Subject(id.clone(), FieldPath::new("spec.tls")), message, help);
    } else if uses_ingress || solvers.is_none() {
        let message = format!(
            "if {kind} `{name}` solves HTTP-01 with an Ingress, that works only while its class shares the Gateway"
        );
        out.advise(&class.subject(), message, help);
    }
}

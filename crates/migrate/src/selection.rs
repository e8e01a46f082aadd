//! Which Ingresses move.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use portico_api::ingress::{CONTROLLER_NAME, IngressSpec, NGINX_CONTROLLER_NAME};
use portico_api::{Kind, Name, Object, Resource, Str};
use portico_ingress::hostnames;

use crate::class::declared;
use crate::controller::Controller;
use crate::output::Output;
use crate::{Choice, Input};

const SOLVER_LABEL: &str = "acme.cert-manager.io/http01-solver";

pub(crate) type Ingresses<'a> = Vec<&'a Resource<IngressSpec>>;

pub(crate) fn by_class<'a>(
    input: &'a Input,
    controllers: &[Controller],
    choice: &Choice,
    out: &mut Output,
) -> BTreeMap<Str, Ingresses<'a>> {
    let all = input
        .all(Kind::Ingress)
        .filter_map(|it| if let Object::Ingress(it) = it { Some(&**it) } else { None })
        .collect_vec();
    let default = input
        .all(Kind::IngressClass)
        .find(|it| matches!(it, Object::IngressClass(class) if class.spec.is_default));
    let takes_all = controllers.iter().find(|it| it.is_set("watch-ingress-without-class"));
    let default = takes_all.map(|it| it.class().into()).or(default.map(|it| it.id().name.name.clone()));
    let in_use = all.iter().filter_map(|it| it.spec.class()).unique().exactly_one().ok().cloned();
    let default = default.or_else(|| (!input.is_whole).then(|| in_use.unwrap_or("nginx".into())));
    let counts = |name: &Str| match declared(input, name).map(|it| it.controller.as_str()) {
        _ if !choice.classes.is_empty() => choice.classes.contains(name),
        Some(CONTROLLER_NAME | NGINX_CONTROLLER_NAME) => true,
        Some(other) => controllers.iter().any(|it| it.controller_class() == other),
        None => !input.is_whole || controllers.iter().any(|it| it.class() == name),
    };
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for ingress in all {
        let labels = input.document("Ingress", &ingress.meta.id.name).map(|it| &it["metadata"]["labels"]);
        match ingress.spec.class().or(default.as_ref()) {
            _ if labels.is_some_and(|it| it[SOLVER_LABEL] == "true") => {
                pass_over(out, "of cert-manager's solver", 1)
            }
            Some(class) if counts(class) => classes.entry(class.clone()).or_default().push(ingress),
            Some(class) => pass_over(out, &format!("of class {class}"), 1),
            None => pass_over(out, "with no class", 1),
        }
    }
    classes
}

/// Those that move, and the rest. An Ingress takes along all that share a host with it.
pub(crate) fn choose<'a>(
    mut all: Ingresses<'a>,
    only: &[Name],
    watched: Option<&Str>,
    out: &mut Output,
) -> (Ingresses<'a>, Ingresses<'a>) {
    let unwatched =
        all.extract_if(.., |it| watched.is_some_and(|namespace| it.meta.id.namespace() != namespace)).count();
    pass_over(out, "in namespaces that the controller does not watch", unwatched);
    let is_named = |name: &Name| {
        only.iter().any(|it| it == name || it.name.is_empty() && it.namespace == name.namespace)
    };
    let (mut chosen, mut rest): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| only.is_empty() || is_named(&it.meta.id.name));
    while !rest.is_empty() {
        let hosts = BTreeSet::from_iter(chosen.iter().flat_map(|it| hostnames(&it.spec)));
        let before = chosen.len();
        chosen.extend(rest.extract_if(.., |it| hostnames(&it.spec).any(|host| hosts.contains(&host))));
        if chosen.len() == before {
            break;
        }
    }
    chosen.sort_by_key(|it| &it.meta.id);
    pass_over(out, "that --only does not name", rest.len());
    (chosen, rest)
}

fn pass_over(out: &mut Output, reason: &str, count: usize) {
    if count > 0 {
        *out.migration.passed_over.entry(reason.to_owned()).or_default() += count;
    }
}

//! Authorization by a call to one URL.

use itertools::Itertools;
use portico_api::Str;
use portico_api::policy::ForwardAuth;
use portico_ingress::options::ExternalAuth;
use portico_ingress::{Facts, Text, Url};
use portico_model::{Cluster, Guard, Upkeep};

use crate::backend::{self, Permission};
use crate::fault::{Fault, Place};
use crate::policy::effects::PolicyScope;
use crate::route::headers;
use crate::{subrequest, value};

impl PolicyScope<'_> {
    pub(super) fn forward_auth(&mut self, spec: &ForwardAuth, place: &Place) -> Result<Guard, Fault> {
        let refusal =
            |field: &str, wanted: String| place.field(field).invalid(format!("it {wanted}"), "correct it");
        let url = Url::parse(&spec.url).map_err(|wanted| refusal("url", wanted))?;
        let cluster = match url.host() {
            Some(_) => {
                let server =
                    format!("{}://{}", if url.is_tls { "https" } else { "http" }, url.authority.as_str());
                Cluster::clone(&self.location(&server.into(), &spec.server, place, "url")?.cluster)
            }
            // Only the Service's own BackendTLSPolicy can say whom to trust.
            None => backend::server(self.inputs, self.reads, &spec.server, place, Permission::Granted)?
                .ok_or_else(|| {
                    place
                        .invalid("the URL's host is a variable", "name the server's Service in `backendRefs`")
                })?,
        };
        let header = |(name, text): (&Str, &Str)| {
            let text = Text::parse(text).map_err(|wanted| refusal("headers", wanted))?;
            Ok::<_, Fault>((headers::writable_name(name, &place.field("headers"))?, text))
        };
        let copied = spec.headers_to_backend.iter().enumerate();
        let copied =
            copied.map(|(index, name)| headers::writable_name(name, &place.item("headersToBackend", index)));
        let parameter =
            spec.return_parameter.as_ref().map(|name| value::word(name, &place.field("returnParameter")));
        let auth = ExternalAuth {
            url,
            method: spec.method.as_ref().map_or(Str::new_static("GET"), |method| method.name()),
            sign_in: spec
                .sign_in_url
                .as_deref()
                .map(Text::parse)
                .transpose()
                .map_err(|wanted| refusal("signInURL", wanted))?,
            return_parameter: parameter.transpose()?.unwrap_or(Str::new_static("rd")),
            headers: spec.headers.iter().map(header).try_collect()?,
            header_map: None,
            copied_headers: copied.try_collect()?,
            always_sets_cookies: spec.always_set_cookie,
            upkeep: Upkeep::default(),
        };
        let facts = Facts { namespace: place.object.namespace(), ..Facts::default() };
        Ok(Guard::Subrequest(subrequest::new(&auth, cluster, &facts, place).into()))
    }
}

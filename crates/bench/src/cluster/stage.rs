//! The benchmark's namespace, and the objects in it.

use std::net::{IpAddr, SocketAddr};
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch};
use kube::core::Request;
use kube::{Api, Client};
use portico_testkit::Certificate;
use serde_json::{Value, json};

use super::contender::{Contender, IngressClass};
use super::watch::RouteWatch;
use crate::backend::{Backends, Colour};
use crate::objects::{self, GATEWAY, NAMESPACE, NETWORKING, PORT, PORTICO, Shape, name};
use crate::probe::eventually;

const WRITES_AT_ONCE: usize = 16;

pub(super) struct Stage {
    pub(super) shape: Shape,
    pub(super) watch: RouteWatch,
    backends: Backends,
    classes: Api<DynamicObject>,
    gateways: Api<DynamicObject>,
    /// HTTPRoutes, or Ingresses while there is an `ingress_class`.
    routes: Api<DynamicObject>,
    ingress_class: Option<(String, IngressClass)>,
    services: Api<DynamicObject>,
    slices: Api<DynamicObject>,
    route_count: usize,
    /// The backend of each Service.
    colours: Mutex<Vec<Colour>>,
}

impl Stage {
    /// Empties the namespace of what an earlier run left.
    pub(super) async fn new(node: IpAddr, shape: Shape) -> Result<Self> {
        let client = Client::try_default().await?;
        let namespaces = Api::<DynamicObject>::all_with(client.clone(), &resource("", "Namespace"));
        if namespaces.get_opt(NAMESPACE).await?.is_none() {
            create(
                &namespaces,
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}),
            )
            .await?;
        }
        let api = |group, kind| Api::namespaced_with(client.clone(), NAMESPACE, &resource(group, kind));
        let routes = api("gateway.networking.k8s.io", "HTTPRoute");
        let mut stage = Self {
            shape,
            watch: RouteWatch::start(routes.clone()),
            backends: Backends::start(node).await?,
            classes: Api::all_with(client.clone(), &resource("gateway.networking.k8s.io", "GatewayClass")),
            gateways: api("gateway.networking.k8s.io", "Gateway"),
            routes,
            ingress_class: None,
            services: api("", "Service"),
            slices: api("discovery.k8s.io", "EndpointSlice"),
            route_count: 0,
            colours: Mutex::default(),
        };
        stage.clear().await?;
        delete_all(&api("networking.k8s.io", "Ingress")).await?;
        delete_all(&api("", "Secret")).await?;
        let secret = Certificate::new(GATEWAY, "*.example.com").secret(NAMESPACE);
        create(&api("", "Secret"), secret.trim_start_matches("---").parse()?).await?;
        delete_all(&stage.services).await?;
        delete_all(&stage.slices).await?;
        Ok(stage)
    }

    /// From now on routes are of the kind that this contender serves. With none, they are HTTPRoutes.
    pub(super) async fn prepare_for(&mut self, contender: Option<&Contender>) -> Result<()> {
        let class = contender.and_then(|it| Some((it.class.clone(), it.ingress.clone()?)));
        if class.is_some() || self.ingress_class.is_some() {
            self.clear().await?;
            let kind = match class {
                Some(_) => resource("networking.k8s.io", "Ingress"),
                None => resource("gateway.networking.k8s.io", "HTTPRoute"),
            };
            self.routes = Api::namespaced_with(self.client(), NAMESPACE, &kind);
            (self.watch, self.ingress_class) = (RouteWatch::start(self.routes.clone()), class);
        }
        Ok(())
    }

    pub(super) async fn grow_services(&mut self, count: usize) -> Result<()> {
        let colours = self.colours.get_mut().map_err(|_| anyhow!("a task panicked"))?;
        let new = colours.len()..count;
        colours.extend(new.clone().map(Colour::of_service));
        for_each(new, async |number| {
            let backend = self.backends.address(Colour::of_service(number));
            create(&self.services, objects::service(number)).await?;
            create(&self.slices, objects::endpoint_slice(number, backend)).await
        })
        .await
    }

    pub(super) async fn grow_routes(&mut self, count: usize) -> Result<()> {
        for_each(self.route_count..count, async |number| self.create_route(number).await).await?;
        self.route_count = count;
        Ok(())
    }

    /// Deletes what a contender has written to. The Services stay.
    pub(super) async fn clear(&mut self) -> Result<()> {
        self.route_count = 0;
        self.delete_gateway().await?;
        delete_all(&self.routes).await
    }

    /// For Ingresses, their class.
    pub(super) async fn create_gateway(&self, Contender { class, https, .. }: &Contender) -> Result<()> {
        let Some((_, IngressClass { spec, parameters, .. })) = &self.ingress_class else {
            let mut gateway = objects::gateway(GATEWAY, class, PORT);
            if *https {
                let tls = json!({"certificateRefs": [{"name": GATEWAY}]});
                let secure = json!({"name": "https", "port": 8443, "protocol": "HTTPS", "tls": tls});
                gateway["spec"]["listeners"] = json!([gateway["spec"]["listeners"][0], secure]);
            }
            return create(&self.gateways, gateway).await;
        };
        let [classes, settings] = self.ingress_class_apis();
        create(&settings, objects::object(PORTICO, "IngressClassParameters", class, parameters.clone()))
            .await?;
        let metadata = json!({"name": class});
        create(
            &classes,
            json!({"apiVersion": NETWORKING, "kind": "IngressClass", "metadata": metadata, "spec": spec}),
        )
        .await
    }

    pub(super) async fn delete_gateway(&self) -> Result<()> {
        if let Some((class, _)) = &self.ingress_class {
            for api in self.ingress_class_apis() {
                if api.get_opt(class).await?.is_some() {
                    api.delete(class, &DeleteParams::default()).await?;
                }
            }
        }
        delete_all(&self.gateways).await
    }

    /// `known` is its IP, if the cluster does not say.
    pub(super) async fn proxy_address(&self, known: Option<IpAddr>) -> Result<SocketAddr> {
        let ask = async || {
            let address = match &self.ingress_class {
                Some((_, class)) => {
                    self.services.get(&class.service).await?.data["spec"]["clusterIP"].clone()
                }
                None => self.gateways.get(GATEWAY).await?.data["status"]["addresses"][0]["value"].clone(),
            };
            address.as_str().and_then(|it| it.parse().ok()).context("the proxy has no IP address")
        };
        let ip = match known {
            Some(ip) => ip,
            None => eventually(ask).await?,
        };
        Ok(SocketAddr::new(ip, if self.ingress_class.is_some() { 80 } else { PORT }))
    }

    /// Of the class and the Gateway, less the counts of routes. An IngressClass has none.
    pub(super) async fn parent_statuses(&self, class: &str) -> Result<[Value; 2]> {
        if self.ingress_class.is_some() {
            return Ok(Default::default());
        }
        let mut gateway = self.gateways.get(GATEWAY).await?.data["status"].take();
        for listener in gateway["listeners"].as_array_mut().into_iter().flatten() {
            listener["attachedRoutes"].take();
        }
        Ok([self.classes.get(class).await?.data["status"].take(), gateway])
    }

    /// How long the routes, Services and EndpointSlices take to arrive, asked for at once and left unread.
    pub(super) async fn time_lists(&self) -> Result<Duration> {
        let started = Instant::now();
        let fetch = async |api: &Api<DynamicObject>| -> Result<String> {
            let request = Request::new(api.resource_url()).list(&ListParams::default())?;
            Ok(api.clone().into_client().request_text(request).await?)
        };
        tokio::try_join!(fetch(&self.routes), fetch(&self.services), fetch(&self.slices))?;
        Ok(started.elapsed())
    }

    pub(super) async fn create_route(&self, number: usize) -> Result<()> {
        create(&self.routes, self.route(number, number)).await
    }

    pub(super) async fn delete_route(&self, number: usize) -> Result<()> {
        self.routes.delete(&name(number), &DeleteParams::default()).await?;
        self.watch.gone(&name(number)).await
    }

    pub(super) async fn point_route(&self, number: usize, service: usize) -> Result<()> {
        merge(&self.routes, number, self.route(number, service)).await
    }

    /// Moves the Service's one endpoint to the other backend.
    pub(super) async fn move_endpoint(&self, service: usize) -> Result<()> {
        let colour = {
            let mut colours = self.colours.lock().map_err(|_| anyhow!("a task panicked"))?;
            colours[service] = colours[service].other();
            colours[service]
        };
        merge(&self.slices, service, objects::endpoint_slice(service, self.backends.address(colour))).await
    }

    fn route(&self, number: usize, service: usize) -> Value {
        match &self.ingress_class {
            Some((class, _)) => self.shape.ingress(number, class, service),
            None => self.shape.route(number, GATEWAY, service),
        }
    }

    /// Of IngressClasses, and of their parameters.
    fn ingress_class_apis(&self) -> [Api<DynamicObject>; 2] {
        let parameters = GroupVersionKind::gvk("gateway.portico.dev", "v1alpha1", "IngressClassParameters");
        let parameters = ApiResource::from_gvk_with_plural(&parameters, "ingressclassparameters");
        [
            Api::all_with(self.client(), &resource("networking.k8s.io", "IngressClass")),
            Api::namespaced_with(self.client(), NAMESPACE, &parameters),
        ]
    }

    fn client(&self) -> Client {
        self.services.clone().into_client()
    }
}

fn resource(group: &str, kind: &str) -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind))
}

async fn for_each(numbers: Range<usize>, write: impl AsyncFn(usize) -> Result<()>) -> Result<()> {
    stream::iter(numbers).map(|number| write(number)).buffer_unordered(WRITES_AT_ONCE).try_collect().await
}

async fn create(api: &Api<DynamicObject>, object: Value) -> Result<()> {
    api.create(&Default::default(), &serde_json::from_value(object)?).await?;
    Ok(())
}

async fn merge(api: &Api<DynamicObject>, number: usize, object: Value) -> Result<()> {
    api.patch(&name(number), &Default::default(), &Patch::Merge(object)).await?;
    Ok(())
}

/// Repeated, since the API server cuts a long deletion short.
async fn delete_all(api: &Api<DynamicObject>) -> Result<()> {
    eventually(async || {
        api.delete_collection(&DeleteParams::default(), &ListParams::default()).await?;
        let left = api.list_metadata(&ListParams::default().limit(1)).await?;
        ensure!(left.items.is_empty(), "objects are left in {}", api.resource_url());
        Ok(())
    })
    .await
}

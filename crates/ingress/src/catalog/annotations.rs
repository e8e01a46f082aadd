//! Every annotation of ingress-nginx 1.15.

use super::{Annotation, Support};

#[rustfmt::skip]
pub const ANNOTATIONS: [Annotation; 138] = [
    works("rewrite-target", "Replaces the whole path. `$1` to `$9` are the groups of the path, which becomes a regex"),
    works("use-regex", "Makes every path of the host a regex, in any case and open at its end"),
    works("app-root", "Redirects `/` to this path"),
    works("x-forwarded-prefix", "Sets `X-Forwarded-Prefix` where the path is rewritten"),
    works("ssl-redirect", "Redirects to HTTPS if the host has TLS"),
    works("force-ssl-redirect", "Redirects to HTTPS in any case"),
    works("preserve-trailing-slash", "Keeps the last slash in that redirect"),
    works("use-port-in-redirects", "Names the HTTPS port in that redirect"),
    works("permanent-redirect", "Redirects every request to this URL"),
    works("permanent-redirect-code", "Its status"),
    works("temporal-redirect", "The same, with 302"),
    works("temporal-redirect-code", "Its status"),
    works("from-to-www-redirect", "Redirects the host with or without `www.` to this one"),
    works("relative-redirects", "Leaves scheme and host out of redirects to a path"),
    works("proxy-redirect-from", "Plain text to replace at the start of `Location` and `Refresh`"),
    works("proxy-redirect-to", "What takes its place"),
    works("proxy-cookie-domain", "Replaces the domain of the backend's cookies"),
    works("proxy-cookie-path", "Replaces the start of their path"),
    works("backend-protocol", "`HTTP`, `HTTPS`, `GRPC`, `GRPCS` or `AUTO_HTTP`"),
    works("upstream-vhost", "The `Host` that the backend gets"),
    works("service-upstream", "Connects to the Service's address, not to its pods"),
    works("connection-proxy-header", "With `close`, reuses no connection"),
    works("default-backend", "A Service for when there is no endpoint, and for error pages"),
    works("custom-http-errors", "The statuses whose pages come from the default backend"),
    works("disable-proxy-intercept-errors", "Leaves the backend's own error pages alone"),
    works("server-alias", "More names for the host, but no regex"),
    works("proxy-connect-timeout", "Seconds to connect"),
    works("proxy-read-timeout", "Seconds of silence from the backend"),
    works("proxy-send-timeout", "Shares that timer, and counts where it is longer"),
    works("proxy-next-upstream", "Which failures lead to another try"),
    works("proxy-next-upstream-tries", "How many tries, up to 11"),
    works("proxy-body-size", "A larger body gets 413"),
    works("proxy-request-buffering", "Reads a body whole before it is sent on, where the limit is 8 MiB or less"),
    works("proxy-buffer-size", "Room for a response's headers, above Envoy's 60 KiB"),
    works("canary", "Takes some requests of the Ingress with the same host and path"),
    works("canary-weight", "Its share"),
    works("canary-weight-total", "What the share is of"),
    works("canary-by-header", "A header whose `always` or `never` decides"),
    works("canary-by-header-value", "A value of that header that picks the canary"),
    works("canary-by-header-pattern", "A regex that does"),
    works("canary-by-cookie", "A cookie whose `always` or `never` decides"),
    works("affinity", "With `cookie`, keeps a session on one pod"),
    works("affinity-mode", "With `persistent`, new pods take over no session. The cookie then shows the pod's address"),
    works("affinity-canary-behavior", "With `legacy`, a session may change sides"),
    works("session-cookie-name", "The cookie's name"),
    works("session-cookie-path", "Its path"),
    works("session-cookie-domain", "Its domain"),
    works("session-cookie-samesite", "Its `SameSite`"),
    works("session-cookie-secure", "Makes it `Secure` over HTTP too"),
    works("session-cookie-max-age", "Its lifetime"),
    works("session-cookie-expires", "The same, also sent as `Max-Age`"),
    works("session-cookie-change-on-failure", "Moves a session for good when its pod fails, and implies `persistent`"),
    works("load-balance", "`round_robin`, or `ewma`, for which the pod with the fewest open requests stands"),
    works("upstream-hash-by", "Chooses the pod by a hash of these variables"),
    works("enable-cors", "Adds CORS headers, and answers OPTIONS"),
    works("cors-allow-origin", "The origins, in which `*.` stands for a label"),
    works("cors-allow-methods", "`Access-Control-Allow-Methods`"),
    works("cors-allow-headers", "`Access-Control-Allow-Headers`"),
    works("cors-allow-credentials", "`Access-Control-Allow-Credentials`"),
    works("cors-expose-headers", "`Access-Control-Expose-Headers`"),
    works("cors-max-age", "`Access-Control-Max-Age`"),
    guards("allowlist-source-range", "Other clients get 403"),
    alias("whitelist-source-range", "allowlist-source-range"),
    guards("denylist-source-range", "These clients get 403"),
    works("satisfy", "With `any`, an allowed address or a login will do"),
    guards("limit-rps", "Requests a second for each client address, on each proxy"),
    guards("limit-rpm", "The same for a minute"),
    works("limit-burst-multiplier", "How many times the limit may pass at once"),
    works("limit-allowlist", "Clients that no limit counts"),
    alias("limit-whitelist", "limit-allowlist"),
    guards("auth-type", "`basic`. With `digest`, the paths close"),
    guards("auth-secret", "The users, with bcrypt, apr1 or SHA hashes"),
    works("auth-secret-type", "With `auth-map`, each key is a user"),
    works("auth-realm", "The realm of the challenge"),
    guards("auth-url", "Asks this URL first"),
    works("auth-signin", "Where a 401 leads"),
    works("auth-response-headers", "Headers of its answer for the backend"),
    works("auth-method", "The method that it is asked with"),
    works("auth-signin-redirect-param", "The parameter that carries the URL to return to"),
    works("auth-request-redirect", "The value of `X-Auth-Request-Redirect`"),
    works("auth-proxy-set-headers", "A ConfigMap of more headers for it"),
    works("auth-always-set-cookie", "Passes its cookies on with errors too"),
    works("auth-keepalive", "With `0`, reuses no connection to it. Otherwise they are pooled"),
    works("auth-keepalive-requests", "Requests on one such connection"),
    works("auth-keepalive-timeout", "Seconds that one may be idle"),
    works("enable-global-auth", "With `false`, `global-auth-url` is not asked"),
    guards("auth-tls-secret", "The authority of the host's clients, and its revocations"),
    works("auth-tls-verify-client", "`on`, `optional`, `optional_no_ca` or `off`"),
    works("auth-tls-verify-depth", "How many authorities may stand between"),
    works("auth-tls-pass-certificate-to-upstream", "Sends the certificate as `ssl-client-cert`"),
    works("auth-tls-error-page", "Where a client without a valid one is sent"),
    guards("auth-tls-match-cn", "A regex for the subject. Others get 403"),
    guards("proxy-ssl-secret", "The authority of the backend, and a certificate to show it"),
    works("proxy-ssl-verify", "Checks the backend's certificate"),
    works("proxy-ssl-name", "The name that it must have"),
    works("proxy-ssl-server-name", "Sends that name as SNI"),
    works("proxy-ssl-protocols", "TLS versions towards the backend"),
    works("proxy-ssl-ciphers", "Ciphers towards it, by their whole names"),
    guards("ssl-passthrough", "Leaves TLS to the backend, where the class has `sslPassthrough`"),
    works("ssl-ciphers", "Ciphers for the host, by their whole names"),
    works("ssl-prefer-server-ciphers", "With `false`, the client's order wins"),
    works("custom-headers", "A ConfigMap of response headers"),
    works("mirror-target", "Sends a copy of each request to this host"),
    works("mirror-host", "The `Host` of the copy"),
    works("enable-access-log", "With `false`, logs none of its requests"),
    works("enable-opentelemetry", "Traces all of its requests, or none"),
    works("opentelemetry-operation-name", "The name of their spans, where that annotation or the ConfigMap turns traces on"),
    snippet("configuration-snippet", "Some directives, where the class allows snippets"),
    snippet("server-snippet", "The same for the host, and `location` blocks that deny or return"),
    snippet("auth-snippet", "`proxy_set_header` for the call of `auth-url`"),
    needless("proxy-http-version", "Backends are always spoken to in HTTP/1.1"),
    needless("mirror-request-body", "A mirror always gets the body. With `off`, nothing is mirrored"),
    needless("client-body-buffer-size", "Envoy holds bodies in memory"),
    needless("proxy-buffering", "Responses always stream"),
    needless("proxy-buffers-number", "Responses always stream"),
    needless("proxy-busy-buffers-size", "Responses always stream"),
    needless("proxy-max-temp-file-size", "Responses always stream"),
    needless("auth-keepalive-share-vars", "The call always sees the request's variables"),
    needless("enable-rewrite-log", "Envoy has no such log"),
    needless("http2-push-preload", "nginx has dropped push too"),
    lacking("proxy-next-upstream-timeout", "lower `proxy-next-upstream-tries`"),
    lacking("session-cookie-conditional-samesite-none", "remove it: no browser in use needs it"),
    lacking("proxy-ssl-verify-depth", "remove it: Envoy takes a backend's chain at any length"),
    lacking("upstream-hash-by-subset", "use `upstream-hash-by` alone"),
    lacking("upstream-hash-by-subset-size", "use `upstream-hash-by` alone"),
    lacking("limit-connections", "use `limit-rps`, or `circuitBreaker` in a BackendTrafficPolicy"),
    lacking("limit-rate", "limit the bandwidth in the backend"),
    lacking("limit-rate-after", "limit the bandwidth in the backend"),
    lacking("auth-cache-key", "cache in the server, which is asked about every request"),
    lacking("auth-cache-duration", "cache in the server, which is asked about every request"),
    lacking("opentelemetry-trust-incoming-span", "remove `traceparent` with `earlyRequestHeaders` in a ClientTrafficPolicy"),
    lacking("fastcgi-index", "put a web server beside the FastCGI process"),
    lacking("fastcgi-params-configmap", "put a web server beside the FastCGI process"),
    lacking("stream-snippet", "use a TCPRoute or UDPRoute, or the class's `tcpServices`"),
    lacking_guard("enable-modsecurity", "run a firewall such as Coraza as a Wasm module or an external processor"),
    lacking("enable-owasp-core-rules", "load the rules into a firewall such as Coraza"),
    lacking_guard("modsecurity-snippet", "load the rules into a firewall such as Coraza"),
    lacking("modsecurity-transaction-id", "use `X-Request-ID`"),
];

const fn works(name: &'static str, note: &'static str) -> Annotation {
    Annotation { name, support: Support::Works, may_protect: false, note }
}

const fn guards(name: &'static str, note: &'static str) -> Annotation {
    Annotation { name, support: Support::Works, may_protect: true, note }
}

const fn alias(name: &'static str, note: &'static str) -> Annotation {
    Annotation { name, support: Support::Alias, may_protect: false, note }
}

const fn snippet(name: &'static str, note: &'static str) -> Annotation {
    Annotation { name, support: Support::Partly, may_protect: true, note }
}

const fn needless(name: &'static str, note: &'static str) -> Annotation {
    Annotation { name, support: Support::Needless, may_protect: false, note }
}

const fn lacking(name: &'static str, note: &'static str) -> Annotation {
    Annotation { name, support: Support::Lacking, may_protect: false, note }
}

const fn lacking_guard(name: &'static str, note: &'static str) -> Annotation {
    Annotation { name, support: Support::Lacking, may_protect: true, note }
}

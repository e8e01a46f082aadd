//! Where this machine keeps the well-known certificate authorities.

use std::path::Path;

use portico_api::Str;

const USUAL_FILES: [&str; 5] = [
    // Debian, Ubuntu, Alpine, Arch, NixOS
    "/etc/ssl/certs/ca-certificates.crt",
    // Fedora and Red Hat, newer and older
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    // openSUSE
    "/etc/ssl/ca-bundle.pem",
    // macOS
    "/etc/ssl/cert.pem",
];

/// A file that the user names is never passed over for another, which would trust more than was asked.
pub(super) fn find() -> Option<Str> {
    let named = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty());
    named
        .map(|path| path.to_string_lossy().into())
        .or_else(|| USUAL_FILES.into_iter().find(|path| Path::new(path).is_file()).map(Str::new_static))
}

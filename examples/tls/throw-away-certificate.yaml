# A THROW-AWAY PAIR. This key is public, so it protects nothing: never use it outside this example.
# The certificate is self-signed, for *.example.com. To use your own:
#
#   kubectl create secret tls example-com --cert tls.crt --key tls.key --dry-run=client -o yaml
apiVersion: v1
kind: Secret
metadata:
  name: example-com
type: kubernetes.io/tls
stringData:
  tls.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBmDCCAT6gAwIBAgIUUcY/Ohdc3SVMN6mb49vpnJbCgmswCgYIKoZIzj0EAwIw
    FTETMBEGA1UEAwwKdGhyb3ctYXdheTAgFw0yNjEyMjUwOTA2MzBaGA8yMTI2MTIw
    MTA5MDYzMFowFTETMBEGA1UEAwwKdGhyb3ctYXdheTBZMBMGByqGSM49AgEGCCqG
    SM49AwEHA0IABHhYDcsCP8JGW41DvqJOnR0bKSyWXxfNqpeQ8q22lz1OlaMwc2JH
    KXoO1mFyxlZ8llrJA5TAZcwOcdg6twlpQ32jajBoMB0GA1UdDgQWBBSZSzwakdPI
    Sux0XtBeMO4ApjUwPjAfBgNVHSMEGDAWgBSZSzwakdPISux0XtBeMO4ApjUwPjAY
    BgNVHREEETAPgg0qLmV4YW1wbGUuY29tMAwGA1UdEwEB/wQCMAAwCgYIKoZIzj0E
    AwIDSAAwRQIgXeDka02DwZiFnzP/MWPIl5DfZ78UmVh7Jl5Lnx8CuVsCIQCz+aGL
    LPpg9NFjmBss/hOFo9Gjk2wHHF4lP1PObD8r4A==
    -----END CERTIFICATE-----
  tls.key: |
    -----BEGIN PRIVATE KEY-----
    MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgCTclRzFINdx/dZrr
    V6Zlv5O/pRUMFVM2HAOUVMW/gDyhRANCAAR4WA3LAj/CRluNQ76iTp0dGyksll8X
    zaqXkPKttpc9TpWjMHNiRyl6DtZhcsZWfJZayQOUwGXMDnHYOrcJaUN9
    -----END PRIVATE KEY-----

# The builder and the image share a Debian release, so that the binary finds the C library that it was linked to.
FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --locked --release --config .cargo/release.toml --package portico && cp target/release/portico /portico

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /portico /usr/local/bin/portico
COPY LICENSE /usr/share/doc/portico/LICENSE
# A number, since the kubelet cannot tell from a name that the user is not root.
USER 65532:65532
EXPOSE 18000 19000
ENTRYPOINT ["/usr/local/bin/portico"]
CMD ["controller"]

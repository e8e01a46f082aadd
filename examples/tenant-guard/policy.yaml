# Portico tries the script in a sandbox before Envoy gets it. Break it while Portico runs:
# the error names the line, and the route answers 500 rather than go unguarded.
#
# The header is the client's word. In production, something in front must vouch for it.
apiVersion: gateway.portico.dev/v1alpha1
kind: EnvoyExtensionPolicy
metadata:
  name: tenant-guard
spec:
  # A Gateway can be the target too, and `sectionName` picks one listener or named rule.
  targetRefs:
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      name: api
  lua:
    - type: Inline
      # Settings stay out of the script's text.
      filterContext:
        tenants: [acme, globex]
      inline: |
        function envoy_on_request(handle)
          local tenant = handle:headers():get("x-tenant-id")
          for _, allowed in ipairs(handle:filterContext():get("tenants") or {}) do
            if tenant == allowed then
              return
            end
          end
          handle:respond({ [":status"] = "403" }, "unknown tenant\n")
        end

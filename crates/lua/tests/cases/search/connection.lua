function envoy_on_request(h)
  local tls = h:streamInfo():downstreamSslConnection()
  if tls and tls:uriSanPeerCertificate()[1] == "spiffe://example.org/admin" then
    h:logInfo("admin")
  end
  local credentials = h:base64Decode((h:headers():get("authorization") or ""):match("^Basic (.+)") or "")
  if credentials and credentials:match("^[^:]*") == "root" then
    h:logInfo("root")
  end
end

function envoy_on_response(h)
  local trailers = h:trailers()
  if trailers and trailers:get("grpc-status") == "7" then
    h:logInfo("denied")
  end
end

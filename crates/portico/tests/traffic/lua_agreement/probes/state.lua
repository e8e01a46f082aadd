-- Metadata, filter state, the connection, metrics and utilities.

function probes.metadata(handle)
  local maps = {
    call(handle, "filterContext"),
    call(handle, "metadata"),
    call(call(handle, "route"), "metadata"),
    call(call(handle, "virtualHost"), "metadata"),
    (call(call(handle, "connectionStreamInfo"), "dynamicMetadata")),
  }
  for _, map in ipairs(maps) do
    for _, key in ipairs({ "text", "number", "no", "list", "map", 7, "absent", "text\0" }) do
      call(map, "get", key)
    end
    misuse(map, "get", "text")
    each(map)
    local step = iterator(map)
    while step() do end
    try("step", step)
    iterator(map)
    iterator(map)
  end
end

function probes.dynamic_metadata(handle)
  local map = call(call(handle, "streamInfo"), "dynamicMetadata")
  local values = { "a\0b", 1.5, false, {}, { 1, { a = 2 } }, { [1] = 1, [3] = 3 }, { 1, a = 2 }, { [0] = 1 },
    { [1.5] = 1 }, { [true] = 1 }, { { show } }, { ["k\0"] = 1 }, handle, 1LL }
  for position, value in ipairs(values) do
    call(map, "set", "ours", position, value)
  end
  call(map, "set", "ours", "2", nil)
  call(map, "set", "envoy.lb", "key", 1)
  call(map, "set", "portico.test", "key", 1)
  call(map, "set", "cut\0off", "cut\0off", 1)
  call(map, "get", "ours")
  call(map, "get", "absent")
  misuse(map, "get", "ours")
  misuse(map, "set", "other", "key")
  each(map)
  iterator(map)
  iterator(map)
  call(map, "set")
end

-- Without Strict these would crash Envoy.
function probes.hazards(handle)
  if not STRICT then
    return
  end
  local cycle, key = {}, "not a key"
  cycle.next = cycle
  call(call(call(handle, "streamInfo"), "dynamicMetadata"), "set", "ours", "key", cycle)
  for _, length in ipairs({ -1, 1e9, 0 / 0, #key + 0.5 }) do
    call(handle, "importPublicKey", key, length)
    call(handle, "verifySignature", "sha256", key, "", length, "", 0)
    call(handle, "verifySignature", "sha256", key, "", 0, "", length)
  end
  local step = iterator(call(handle, "requestHeaders"))
  call(call(handle, "headers"), "remove", "x-one")
  while try("step", step) do end
end

function probes.filter_state(handle)
  local state = call(call(handle, "streamInfo"), "filterState")
  for position, factory in ipairs({ "envoy.string", "envoy.hashable_string", "envoy.bool", "envoy.unknown", "other" }) do
    for _, payload in ipairs({ "true", "No", "text", "" }) do
      call(state, "set", position .. payload, factory, payload)
      call(state, "get", position .. payload)
      call(state, "get", position .. payload, "field")
    end
  end
  call(state, "set", "1text", "envoy.string", "again")
  call(state, "set", "envoy.ours", "envoy.string", 7)
  call(state, "get", "envoy.ours")
  misuse(state, "get", "1text", "field")
  misuse(state, "get", "absent", "field")
  misuse(state, "set", "key", "envoy.string", "text")
end

function probes.stream_info(handle)
  local info = call(handle, "streamInfo")
  like("HTTP/[%d.]+", info, "protocol")
  like(".+", info, "routeName")
  call(info, "virtualClusterName")
  call(info, "requestedServerName")
  for name in ("Local DirectLocal Remote DirectRemote"):gmatch("%a+") do
    like("[%d.]+:%d+", info, "downstream" .. name .. "Address")
  end
  for _, object in ipairs({ info, (call(handle, "connectionStreamInfo")) }) do
    call(object, "dynamicTypedMetadata", "filter")
    misuse(object, "dynamicTypedMetadata", "filter")
  end
end

function probes.draining(handle)
  call(call(handle, "streamInfo"), "drainConnectionUponCompletion")
end

function probes.tls(handle)
  call(call(handle, "connection"), "ssl")
  local tls = call(call(handle, "streamInfo"), "downstreamSslConnection")
  local digest, pem = ("%x"):rep(64), "%-+BEGIN%%20CERTIFICATE%-+%%0A.+%%0A"
  for _, name in ipairs({ "peerCertificatePresented", "peerCertificateValidated", "tlsVersion",
    "uriSanLocalCertificate", "uriSanPeerCertificate", "dnsSansLocalCertificate", "dnsSansPeerCertificate" }) do
    call(tls, name)
  end
  for _, shape in ipairs({
    { "[%d.]+", "oidsLocalCertificate", "oidsPeerCertificate" },
    { "%d+", "validFromPeerCertificate", "expirationPeerCertificate" },
    { digest, "sha256PeerCertificateDigest", "sha256PeerCertificateIssuerDigest", "sessionId" },
    { "%x+", "serialNumberPeerCertificate", "serialNumberPeerCertificateIssuer" },
    { ".*CN=.+", "issuerPeerCertificate", "subjectPeerCertificate", "subjectLocalCertificate" },
    { pem, "urlEncodedPemEncodedPeerCertificate", "urlEncodedPemEncodedPeerCertificateChain" },
    { "0x%x%x%x%x", "ciphersuiteId" },
    { "TLS_[%w_]+", "ciphersuiteString" },
  }) do
    for position = 2, #shape do
      like(shape[1], tls, shape[position])
    end
  end
  local subject = call(tls, "parsedSubjectPeerCertificate")
  like(".+", subject, "commonName")
  like(".+", subject, "organizationName")
end

function probes.routing(handle)
  call(handle, "clearRouteCache")
  for _, address in ipairs({ "127.0.0.1", "127.0.0.1:1", "[::1]:1", "[::1]", "::1", "localhost", "127.0.0.256", "127.0.0.1:x", "" }) do
    call(handle, "setUpstreamOverrideHost", address)
  end
  misuse(handle, "setUpstreamOverrideHost", "127.0.0.1:1", false)
  -- The last call counts, and one that is not strict leaves the request its endpoint.
  call(handle, "setUpstreamOverrideHost", "127.0.0.1:1", false)
end

function probes.stats(handle)
  local stats = call(handle, "stats")
  local counter, gauge = call(stats, "counter", unique), call(stats, "gauge", unique .. "-level")
  local histogram = call(stats, "histogram", unique .. "-spread")
  call(counter, "inc")
  call(gauge, "inc")
  call(gauge, "dec")
  for _, step in ipairs({ { counter, "add" }, { gauge, "set" }, { gauge, "add" }, { gauge, "sub" }, { histogram, "recordValue" } }) do
    for _, amount in ipairs({ 0, 2.9, "3", -1, -0.5, "many" }) do
      call(step[1], step[2], amount)
      call(step[1], "value")
    end
    misuse(step[1], step[2], 1)
  end
  call(call(stats, "counter", unique), "value")
  for unit in ("ms milliseconds microseconds nanoseconds bytes unspecified seconds MS"):gmatch("%a+") do
    call(stats, "histogram", unit, unit)
  end
  misuse(stats, "counter", "c")
  misuse(stats, "gauge", "g")
  misuse(stats, "histogram", "h", "ms")
end

function probes.encodings_and_time(handle)
  for _, text in ipairs({ "", "a", "ab", "\0\255\254", 12 }) do
    call(handle, "base64Escape", text)
  end
  for _, text in ipairs({ "", "YQ==", "YQ", "YQ=", "YQ===", "Y", "YR==", "YWI=", "YWI==", "YW Jj\n", "-_-_", "+/+/",
    "YQ==YQ==", "YQ..", "YQ=.", "=", "====", "YWJj=", "YQ\0", "YQ= =", "Y\vQ", 1234 }) do
    call(handle, "base64Decode", text)
  end
  misuse(handle, "base64Escape", "a")
  misuse(handle, "base64Decode", "a")
  local milliseconds, microseconds = ("%d"):rep(13), ("%d"):rep(16)
  for _, name in ipairs({ "timestamp", "timestampString" }) do
    like(milliseconds, handle, name)
    like(microseconds, handle, name, EnvoyTimestampResolution.MICROSECOND)
    for _, resolution in ipairs({ EnvoyTimestampResolution.MILLISECOND, "", " +00 ", 2, 0.5, "ms", true }) do
      like(milliseconds, handle, name, resolution)
    end
  end
end

-- Header maps.

function probes.reading_headers(handle)
  for _, headers in ipairs({ call(handle, "headers"), (call(handle, "requestHeaders")) }) do
    each(headers, true)
    for _, name in ipairs({ "x-one", "X-ONE", "x-twice", "x-empty", "absent", "", 7, "host", ":authority", "x-one\0" }) do
      call(headers, "get", name)
      call(headers, "getNumValues", name)
      call(headers, "getAtIndex", name, 0)
    end
    for _, index in ipairs({ -1, 1, 1.9, -0.5, 2, "1", "one" }) do
      call(headers, "getAtIndex", "x-twice", index)
    end
    misuse(headers, "get", "x-one")
    misuse(headers, "getNumValues", "x-one")
    misuse(headers, "getAtIndex", "x-one", 0)
  end
end

function probes.writing_headers(handle)
  local headers = call(handle, "headers")
  call(headers, "add", "X-New", 1.5)
  call(headers, "add", "x-one", "")
  call(headers, "add", "x-empty", "full")
  call(headers, "replace", "x-twice", "once")
  call(headers, "replace", "x-absent", "there")
  call(headers, "replace", "content-type", "text/other")
  call(headers, "remove", "X-EMPTY")
  call(headers, "remove", "x-nowhere")
  call(headers, "setHttp1ReasonPhrase", "Fine")
  call(call(handle, "requestHeaders"), "add", "x-late", "1")
  each(headers, true)
  misuse(headers, "add", "x-a", "1")
  misuse(headers, "replace", "x-a", "1")
  misuse(headers, "remove", "x-a")
  misuse(headers, "setHttp1ReasonPhrase", "Fine")
end

local WELL_KNOWN = [[ :protocol accept accept-encoding accept-language access-control-allow-credentials
  access-control-allow-headers access-control-allow-methods access-control-allow-origin
  access-control-allow-private-network access-control-expose-headers access-control-max-age
  access-control-request-headers access-control-request-method access-control-request-private-network age
  authentication authorization cache-control cdn-loop connection content-disposition content-encoding content-language
  content-length content-type cookie date etag expect expires forwarded grpc-accept-encoding grpc-message grpc-status
  grpc-timeout if-match if-modified-since if-none-match if-range if-unmodified-since keep-alive last-modified link
  location origin pragma proxy-authorization proxy-connection proxy-status range referer retry-after server set-cookie
  te traceparent transfer-encoding upgrade user-agent vary via www-authenticate x-client-trace-id x-envoy-attempt-count
  x-envoy-decorator-operation x-envoy-external-address x-envoy-internal x-envoy-max-retries x-envoy-original-path
  x-envoy-retry-on x-envoy-upstream-rq-timeout-ms x-envoy-upstream-service-time x-forwarded-client-cert
  x-forwarded-for x-forwarded-host x-forwarded-port x-forwarded-proto x-real-ip x-request-id ]]

local function note_joined(map)
  local joined = {}
  for name in WELL_KNOWN:gmatch("%S+") do
    local original = map:get(name)
    map:remove(name)
    for _, value in ipairs({ "", "a", "", "b" }) do
      map:add(name, value)
    end
    joined[#joined + 1] = map:get(name) ~= ",a,,b" and name .. "=" .. map:get(name) or nil
    map:remove(name)
    if original then
      map:add(name, original)
    end
  end
  note(table.concat(joined, " "))
end

function probes.headers_with_one_value(handle)
  try("headers", note_joined, call(handle, "headers"))
  local trailers = call(handle, "trailers")
  if trailers then
    note_joined(trailers)
  end
end

function probes.pseudo_headers(handle, phase)
  local headers = call(handle, "headers")
  call(headers, "replace", phase == "request" and ":path" or ":status", phase == "request" and "/other" or 418)
  call(headers, "remove", ":method")
  call(headers, "add", phase == "request" and ":method" or "x-method", "PUT")
  call(headers, "replace", "Host", "other.test")
  call(headers, "get", ":authority")
  each(headers, true)
end

function probes.without_a_path_or_status(handle, phase)
  call(call(handle, "headers"), "remove", phase == "request" and ":path" or ":status")
end

function probes.without_a_method(handle)
  call(call(handle, "requestHeaders"), "remove", ":method")
end

function probes.odd_bytes_in_headers(handle)
  local headers = call(handle, "headers")
  for _, odd in ipairs({ "a\0b", "a\r\nb", " a ", "\255", "" }) do
    call(headers, "add", "x-odd", odd)
    call(headers, "replace", odd, "value")
    each(headers, true)
    call(headers, "remove", odd)
    call(headers, "remove", "x-odd")
  end
end

function probes.newline_sent_on(handle)
  call(call(handle, "requestHeaders"), "add", "x-odd", "a\r\nb")
end

function probes.bad_name_sent_on(handle)
  call(call(handle, "requestHeaders"), "add", "x odd", "a")
end

function probes.iterating(handle)
  local headers = call(handle, "headers")
  local step = iterator(headers)
  try("step", step)
  iterator(headers)
  call(headers, "get", "x-one")
  for _, name in ipairs({ "add", "replace", "remove", "setHttp1ReasonPhrase" }) do
    call(headers, name, "x-a", "1")
    call(headers, name)
  end
  while try("step", step) do end
  try("step", step)
  call(headers, "add", "x-a", "1")
end

-- Without Strict, these would reach the wire.
function probes.framing(handle)
  if not STRICT then
    return
  end
  local headers = call(handle, "headers")
  call(headers, "replace", "content-length", call(headers, "get", "content-length") or 3)
  call(headers, "add", "Transfer-Encoding", "chunked")
  each(headers, true)
  call(headers, "add", "Content-Length", 1)
  each(headers, true)
  local framed = { [":method"] = "POST", [":path"] = "/", [":authority"] = "a", ["content-length"] = 9, ["transfer-encoding"] = "gzip" }
  call(handle, "httpCall", "talkative", framed, nil, 5000)
end

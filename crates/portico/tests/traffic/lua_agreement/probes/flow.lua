-- Bodies, trailers, answers, errors and calls.

function probes.whole_body(handle)
  misuse(handle, "body", true)
  local body = call(handle, "body", true)
  call(body, "length")
  for _, range in ipairs({ { 0, 0 }, { 0, 3 }, { 2, 4.9 }, { "1", "2" }, { -1, 1 }, { 0, -1 }, { 0, 99 }, { 99, 0 } }) do
    call(body, "getBytes", range[1], range[2])
  end
  misuse(body, "getBytes", 0, 0)
  misuse(body, "setBytes", "x")
  call(body, "length")
  call(body, "setBytes", "new\0body")
  call(call(handle, "body"), "getBytes", 0, 8)
  call(handle, "bodyChunks")
  each(call(handle, "trailers"), true)
  call(call(handle, "headers"), "add", "x-after", "1")
  each(call(handle, "headers"), true)
end

function probes.emptied_body(handle)
  call(call(handle, "body"), "setBytes", "")
end

function probes.chunks(handle)
  local step, previous = call(handle, "bodyChunks"), nil
  repeat
    local chunk = try("step", step)
    call(previous, "length")
    local length = call(chunk, "length")
    call(chunk, "setBytes", (call(chunk, "getBytes", 0, length) or ""):upper())
    call(call(handle, "headers"), "add", "x-during", "1")
    call(handle, "body")
    call(handle, "bodyChunks")
    previous = chunk
  until not chunk
  try("step", step)
  call(call(handle, "trailers"), "add", "x-more", "1")
  call(handle, "respond", { [":status"] = "403" })
end

function probes.trailers(handle)
  local trailers = call(handle, "trailers")
  call(trailers, "replace", "x-sum", 8)
  call(trailers, "add", "host", "a")
  each(trailers, true)
  call(trailers, "remove", "host")
  call(call(handle, "headers"), "add", "x-after", "1")
  call(handle, "body")
  call(handle, "bodyChunks")
end

function probes.bad_responses(handle)
  misuse(handle, "respond", { [":status"] = "199" }, "body")
  for _, status in ipairs({ 600, "", "2e2", "200.0", "-200", "0x100", true, { 200, 201 } }) do
    call(handle, "respond", { [":status"] = status })
  end
  call(handle, "respond", { [":status"] = "200", "list" })
  call(handle, "respond", { [":status"] = "200", a = { {} } })
  call(handle, "respond", { [":status"] = " +201 " })
end

function probes.respond(handle)
  call(handle, "respond", { [":status"] = 403, ["X-List"] = { "a", 2 }, ["content-length"] = "1" }, 404)
end

function probes.respond_with_a_type(handle)
  call(handle, "body")
  call(handle, "respond", { [":status"] = "200", ["content-type"] = "application/json" }, "{}")
end

function probes.respond_with_an_empty_body(handle)
  call(handle, "respond", { [":status"] = "302", location = "/", ["content-type"] = "text/html" }, "")
end

function probes.throwing(handle)
  call(call(handle, "headers"), "add", "x-before", "1")
  error("thrown")
end

function probes.throwing_after_the_body(handle)
  call(handle, "body")
  error("thrown")
end

function probes.throwing_after_the_trailers(handle)
  call(handle, "trailers")
  error("thrown")
end

function probes.calls(handle)
  for _, backend in ipairs({ "talkative", "silent", "down", "unknown" }) do
    call(handle, "httpCall", backend, target({ ["X-List"] = { "a", 2 } }), "body", 60000)
    call(handle, "httpCall", backend, target(), nil, { return_duplicate_headers = true, send_xff = false })
    call(handle, "httpCall", backend, target(), "", 0, true)
    call(handle, "httpCall", backend, target(), 7, { asynchronous = 1, timeout_ms = "60000", trace_sampled = true })
  end
  call(handle, "httpCall", "silent", { [":method"] = "GET", [":path"] = "/", Host = "a" }, nil, "0", false)
  call(handle, "body")
  call(handle, "bodyChunks")
  call(call(handle, "trailers"), "get", "x-sum")
  call(call(handle, "headers"), "add", "x-after", "1")
end

function probes.bad_calls(handle)
  misuse(handle, "httpCall", "down", target(), "body", 0, false)
  for _, options in ipairs({ -1, "soon", { timeout = 1 }, { 1 }, { timeout_ms = -1 }, { timeout_ms = true } }) do
    call(handle, "httpCall", "down", target(), nil, options)
  end
  for _, name in ipairs({ ":method", ":path", ":authority" }) do
    local headers = target()
    headers[name] = nil
    call(handle, "httpCall", "down", headers, nil, 0)
  end
  call(handle, "httpCall", "down", target({ a = true }), nil, 0)
  call(handle, "httpCall", "down", target({ "list" }), nil, 0)
end

-- Answers the kubelet's preStop request once the proxy has drained, since SIGTERM cuts requests at once.

local POLL_MS = 100
-- A TLS or TCP route's connection counts as a request to its cluster. Only backends' clusters have a `/`.
local ACTIVE_REQUESTS = "/stats?usedonly&type=Gauges&filter="
  .. "%5E(http%5C.port-.*%5C.downstream%7Ccluster%5C..*%2F.*%5C.upstream)_rq_active%24"

local function admin(handle, method, path, timeout_ms, content_length)
  local headers = { [":method"] = method, [":path"] = path, [":authority"] = ADMIN }
  headers["content-length"] = content_length
  local response, body = handle:httpCall(ADMIN, headers, nil, timeout_ms or 5000)
  return response[":status"] == "200" and (body or "")
end

-- Envoy's Lua has no timer, but a request whose body never comes lasts until its timeout.
local function wait_until(handle, deadline)
  while true do
    local left = deadline - handle:timestamp()
    if left <= 0 then return end
    admin(handle, "POST", "/ready", math.min(left, 1000), "1")
  end
end

local function is_idle(handle)
  local gauges = admin(handle, "GET", ACTIVE_REQUESTS)
  return gauges and not gauges:find(": [1-9]")
end

function envoy_on_request(handle)
  local headers = handle:headers()
  if headers:get(":path") ~= PATH or not KEY or KEY == "" or headers:get(KEY_HEADER) ~= KEY then return end

  -- From here on, each response also asks its client to close the connection.
  admin(handle, "POST", "/healthcheck/fail")
  admin(handle, "POST", "/drain_listeners?inboundonly")
  wait_until(handle, handle:timestamp() + DELAY_MS)

  admin(handle, "POST", "/drain_listeners")
  local deadline = handle:timestamp() + TIMEOUT_MS
  local idle
  repeat
    -- Waiting first lets a connection that was just accepted send its request.
    wait_until(handle, handle:timestamp() + POLL_MS)
    idle = is_idle(handle)
  until idle or handle:timestamp() >= deadline
  handle:respond({ [":status"] = "200" }, idle and "drained\n" or "timed out\n")
end

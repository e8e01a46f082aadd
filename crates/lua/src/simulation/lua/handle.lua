-- The handle: the message that it stands for, and the methods that wait.
--
-- Its state is also `sim.stream`. Beside the `phase` and the `message`, it records how far the message has
-- come: `chunks_seen`, `ended`, `buffered` and `headers_sent`. `turn` is the lease of the objects that it hands out.

local sim = ...

local handle, before = sim.behaviours.handle, sim.preconditions.handle

-- What the handler yields when Envoy suspends it, as opposed to yielding by itself.
sim.WAITING, sim.RESPONDED = {}, {}

-- Every object but the handle dies here.
local function wait(self)
  coroutine.yield(sim.WAITING)
  self.turn.ended = true
  self.turn = {}
end

-- The headers that the script sees.
local function entries_in(message)
  return message.kept_headers or message.headers
end

sim.entries_in = entries_in

-- What happens to them from here on, through `setBytes` or `requestHeaders`, no longer reaches the peer.
local function send_headers(self)
  if not self.headers_sent then
    local message = self.message
    self.headers_sent, message.kept_headers, message.headers = true, message.headers, sim.copy_headers(message.headers)
  end
end

local function receive_all(self)
  self.chunks_seen, self.ended = #self.message.chunks, true
end

-- The body as the handler has left it.
function sim.chunks_passed_on(stream)
  if stream.buffered then
    return { stream.buffered.bytes }
  end
  local chunks = { unpack(stream.message.chunks) }
  for position, content in ipairs(stream.streamed or {}) do
    chunks[position] = content.bytes
  end
  return chunks
end

function handle:headers()
  local state = { entries = entries_in(self.message), kind = self.phase, phase = self.phase, stream = self }
  return sim.child(self, "headers", "header map", state)
end

function handle:requestHeaders()
  local state = { entries = entries_in(sim.request), kind = "request", phase = "request" }
  return sim.child(self, "requestHeaders", "header map", state)
end

function handle:body(even_if_empty)
  sim.ask("body", self.phase)
  if self.chunks_seen > 0 and not self.buffered then
    sim.fail(self.ended and "cannot call body() after body has been streamed"
      or "cannot call body() after body streaming has started")
  elseif not self.ended then
    wait(self)
    receive_all(self)
    self.buffered = self.chunks_seen > 0 and { bytes = table.concat(self.message.chunks), padding = self.message.padding }
  elseif even_if_empty and self.headers_sent then
    sim.fail("cannot call body(true) after the trailers have been waited for, which can crash Envoy")
  elseif even_if_empty and not self.buffered then
    self.buffered = { bytes = "" }
  end
  if self.buffered then
    return sim.child(self, "body", "buffer", { content = self.buffered, entries = entries_in(self.message) })
  end
end

function handle:bodyChunks()
  sim.ask("body", self.phase)
  if self.chunks_seen > 0 then
    sim.fail("cannot call bodyChunks after body processing has begun")
  end
  return function()
    sim.check_alive(self)
    if self.ended then
      return
    end
    wait(self)
    send_headers(self)
    local chunks = self.message.chunks
    local chunk = chunks[self.chunks_seen + 1]
    self.chunks_seen = math.min(self.chunks_seen + 1, #chunks)
    self.ended = not chunk or self.chunks_seen == #chunks and not self.message.trailers
    if chunk then
      self.streamed = self.streamed or {}
      self.streamed[self.chunks_seen] = { bytes = chunk, padding = self.chunks_seen == #chunks and self.message.padding or nil }
      return sim.wrap("buffer", { content = self.streamed[self.chunks_seen], entries = entries_in(self.message), is_chunk = true })
    end
  end
end

function handle:trailers()
  sim.ask("body", self.phase)
  if not self.ended then
    wait(self)
    send_headers(self)
    receive_all(self)
  end
  if self.message.trailers then
    return sim.child(self, "trailers", "header map", { entries = self.message.trailers, kind = self.phase .. "_trailers" })
  end
end

function before:respond()
  if self.headers_sent then
    sim.fail("respond() cannot be called if headers have been continued")
  end
end

function handle:respond(...)
  local headers, body = ...
  local entries = sim.entries_of(headers, "response", "respond", select("#", ...))
  local given = sim.find_header(entries, ":status")
  local status = given and sim.unsigned(given[2])
  if not status or status < 200 or status > 599 then
    sim.fail(":status must be between 200-599")
  elseif self.phase == "response" then
    sim.fail("respond not currently supported in the response path")
  end
  self.reply = sim.local_reply(status, body or "", entries)
  coroutine.yield(sim.RESPONDED)
end

local call_options = { asynchronous = true, timeout_ms = true, trace_sampled = true,
  return_duplicate_headers = true, send_xff = true }

local function check_timeout(timeout)
  if timeout < 0 then
    sim.fail("http call timeout must be >= 0")
  end
end

local function check_options(options, count)
  for _, key in ipairs(sim.sorted_keys(options)) do
    local value = rawget(options, key)
    if not call_options[key] then
      sim.fail('"' .. tostring(key) .. '" is not valid key for httpCall() options')
    elseif key == "timeout_ms" then
      check_timeout(sim.integer(value) or sim.bad_argument(count + 3, "httpCall", "number", type(value)))
    end
  end
end

-- `httpCall` ends in a table of options, or in a timeout and perhaps a flag.
function before:httpCall(...)
  local count, backend, _, _, last, flag = select("#", ...), ...
  if sim.is_confined and sim.backends and not sim.backends[backend] then
    sim.fail("the script's `backends` has no '" .. tostring(backend) .. "'")
  elseif type(last) == "table" then
    return check_options(last, count)
  elseif count > 4 and type(flag) ~= "boolean" then
    sim.fail("http call asynchronous flag must be 'true', 'false', or empty")
  end
  check_timeout(sim.integer(last) or sim.bad_argument(4, "httpCall", "number", count < 4 and "no value" or type(last)))
end

local function results_of(reply, keeps_duplicates)
  local headers = {}
  for _, entry in ipairs(reply.headers) do
    local name, value = entry[1], entry[2]
    local earlier = keeps_duplicates and headers[name]
    if type(earlier) == "table" then
      table.insert(earlier, value)
    else
      headers[name] = earlier and { earlier, value } or value
    end
  end
  return headers, reply.chunks[1] and table.concat(reply.chunks)
end

function handle:httpCall(...)
  local backend, headers, body, last, flag = ...
  if sim.backends and not sim.backends[backend] then
    sim.fail("http call cluster invalid. Must be configured")
  end
  local entries = sim.entries_of(headers, "request", "httpCall", select("#", ...))
  for _, name in ipairs({ ":path", ":method", ":authority" }) do
    if not sim.find_header(entries, name) then
      sim.fail("http call headers must include ':path', ':method', and ':authority'")
    end
  end
  if body then
    sim.set_header(entries, "content-length", #body)
  end
  sim.record_call(backend, entries, body)
  local options = type(last) == "table" and last or { asynchronous = flag }
  if rawget(options, "asynchronous") then
    return
  end
  sim.ask("call")
  local reply = sim.reply_to_call(backend)
  if not reply then
    -- Envoy knows at once that there is no endpoint, so nothing dies.
    return results_of(sim.local_reply(503, "no healthy upstream"))
  end
  wait(self)
  -- The rest of the message arrives meanwhile, after which it is too late for `body()`.
  receive_all(self)
  local reply_headers, reply_body = results_of(reply, rawget(options, "return_duplicate_headers"))
  reply_headers["x-envoy-upstream-service-time"] = reply_headers["x-envoy-upstream-service-time"] or "1"
  return reply_headers, reply_body
end

-- The methods that Strict removes. There is one route here, and one endpoint, so they change nothing.
sim.unconfined = { clearRouteCache = function() end }

function sim.unconfined.setUpstreamOverrideHost(_, address)
  if not sim.is_ip_authority(address) then
    sim.fail("host is not a valid IP address")
  end
end

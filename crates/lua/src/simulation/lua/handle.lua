-- The handle: the message that it stands for, and the methods that wait.
--
-- Its state is also `sim.stream`. Beside the `phase` and the `message`, it records how far the message has
-- come: `chunks_seen`, `ended`, `buffered` and `headers_sent`. `turn` is the lease of the objects that it hands out.

local sim = ...

local handle = sim.behaviours.handle

-- What the handler yields when Envoy suspends it, as opposed to yielding by itself.
sim.WAITING, sim.RESPONDED = {}, {}

-- Every object but the handle dies here.
local function wait(self)
  coroutine.yield(sim.WAITING)
  self.turn.ended = true
  self.turn = {}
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
  return sim.child(self, "headers", "header map", { entries = self.message.headers, phase = self.phase, stream = self })
end

function handle:requestHeaders()
  return sim.child(self, "requestHeaders", "header map", { entries = sim.request.headers, phase = "request" })
end

function handle:body(even_if_empty)
  sim.ask("body", self.phase)
  if self.chunks_seen > 0 and not self.buffered then
    sim.fail(self.ended and "cannot call body() after body has been streamed"
      or "cannot call body() after body streaming has started")
  elseif not self.ended then
    wait(self)
    receive_all(self)
    self.buffered = { bytes = table.concat(self.message.chunks) }
  elseif even_if_empty and not self.buffered then
    self.buffered = { bytes = "" }
  end
  if self.buffered then
    return sim.child(self, "body", "buffer", { content = self.buffered, entries = self.message.headers })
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
    self.headers_sent = true
    local chunks = self.message.chunks
    local chunk = chunks[self.chunks_seen + 1]
    self.chunks_seen = math.min(self.chunks_seen + 1, #chunks)
    self.ended = not chunk or self.chunks_seen == #chunks and not self.message.trailers
    if chunk then
      self.streamed = self.streamed or {}
      self.streamed[self.chunks_seen] = { bytes = chunk }
      return sim.wrap("buffer", { content = self.streamed[self.chunks_seen], entries = self.message.headers })
    end
  end
end

function handle:trailers()
  sim.ask("body", self.phase)
  if not self.ended then
    wait(self)
    self.headers_sent = true
    receive_all(self)
  end
  if self.message.trailers then
    return sim.child(self, "trailers", "header map", { entries = self.message.trailers })
  end
end

function handle:respond(headers, body)
  if self.headers_sent then
    sim.fail("respond() cannot be called if headers have been continued")
  end
  local entries = sim.entries_of(headers, "respond")
  local status = tonumber(string.match(sim.by_name(entries)[":status"] or "", "^%s*%+?(%d+)%s*$"))
  if not status or status < 200 or status > 599 then
    sim.fail(":status must be between 200-599")
  elseif self.phase == "response" then
    sim.fail("respond not currently supported in the response path")
  end
  local chunks = {}
  if body and body ~= "" then
    chunks[1] = body
    table.insert(entries, { "content-length", tostring(#body) })
    if not sim.by_name(entries)["content-type"] then
      table.insert(entries, { "content-type", "text/plain" })
    end
  end
  self.reply = { headers = entries, chunks = chunks }
  coroutine.yield(sim.RESPONDED)
end

local call_options = { asynchronous = true, timeout_ms = true, trace_sampled = true,
  return_duplicate_headers = true, send_xff = true }

local function check_timeout(timeout)
  if not sim.integer(timeout) then
    sim.fail("bad timeout given to 'httpCall' (number expected, got " .. type(timeout) .. ")")
  elseif sim.integer(timeout) < 0 then
    sim.fail("http call timeout must be >= 0")
  end
end

-- `httpCall` ends in a table of options, or in a timeout and perhaps a flag.
local function is_asynchronous(...)
  local options, flag = ...
  if type(options) ~= "table" then
    check_timeout(options)
    if select("#", ...) > 1 and type(flag) ~= "boolean" then
      sim.fail("http call asynchronous flag must be 'true', 'false', or empty")
    end
    return flag
  end
  for _, key in ipairs(sim.sorted_keys(options)) do
    if not call_options[key] then
      sim.fail('"' .. tostring(key) .. '" is not valid key for httpCall() options')
    end
  end
  check_timeout(rawget(options, "timeout_ms") or 0)
  return rawget(options, "asynchronous")
end

local FAILED_CALL = { headers = { { ":status", "503" } }, chunks = { "upstream failure" } }

function handle:httpCall(backend, headers, body, ...)
  if sim.backends and not sim.backends[backend] then
    sim.fail("the script's `backends` has no '" .. backend .. "'")
  end
  local asynchronous = is_asynchronous(...)
  local entries = sim.entries_of(headers, "httpCall")
  local sent = sim.by_name(entries)
  if not (sent[":path"] and sent[":method"] and (sent[":authority"] or sent.host)) then
    sim.fail("http call headers must include ':path', ':method', and ':authority'")
  end
  sim.record_call(backend, entries, body)
  if asynchronous then
    return
  end
  sim.ask("call")
  wait(self)
  -- The rest of the message arrives meanwhile, after which it is too late for `body()`.
  receive_all(self)
  local reply = sim.reply_to_call(backend) or FAILED_CALL
  return sim.by_name(reply.headers), reply.chunks[1] and table.concat(reply.chunks)
end

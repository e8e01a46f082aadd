-- Under Strict, Portico's runtime leaves it to Envoy to say where a message ends.

local sim = ...

if not sim.is_confined then
  return
end

local map, handle, buffer = sim.behaviours["header map"], sim.behaviours.handle, sim.behaviours.buffer

local FRAMING = { ["content-length"] = "length", ["transfer-encoding"] = "encoding" }

local function framing(name)
  return type(name) == "string" and #name >= #"content-length" and FRAMING[string.lower(string.match(name, "^%s*([^%z%s:]*)"))]
end

for _, method in ipairs({ "add", "replace" }) do
  local change = map[method]
  map[method] = function(self, name, value)
    local part = framing(name)
    if not part then
      return change(self, name, value)
    end
    local length = part == "length" and sim.find_header(self.entries, "content-length")
    if length and length[2] ~= value then
      sim.remove_header(self.entries, "content-length")
    end
  end
end

local entries_of = sim.entries_of

function sim.entries_of(headers, ...)
  local kept = {}
  for name, value in next, headers do
    if not framing(name) then
      kept[name] = value
    end
  end
  return entries_of(kept, ...)
end

if not sim.may_set_bytes then
  function sim.preconditions.buffer.setBytes()
    sim.fail("attempt to call method 'setBytes' (a nil value)")
  end
  return
end

local set_bytes, chunks = buffer.setBytes, handle.bodyChunks

function buffer:setBytes(bytes)
  local length = set_bytes(self, bytes)
  if self.is_chunk then
    sim.remove_header(sim.entries_in(sim.request), "content-length")
  end
  return length
end

function handle:bodyChunks()
  local next_chunk, is_first = chunks(self), true
  return function()
    if is_first and not (self.headers_sent or self.lease.ended or sim.is_iterating(self.children.headers)) then
      sim.remove_header(self.message.headers, "content-length")
    end
    is_first = false
    return next_chunk()
  end
end

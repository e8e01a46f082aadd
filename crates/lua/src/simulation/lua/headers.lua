-- Header maps and buffers.
--
-- A header map's state has `entries`, a list of `{ name, value }`, and a `kind` that is a key of `JOINED`. It has a
-- `phase` if those came from a peer, and a `stream` if they can no longer be changed once that has passed them on.

local sim = ...

local map = sim.behaviours["header map"]

local function set_of(names)
  local set = {}
  for name in string.gmatch(names, "%S+") do
    set[name] = true
  end
  return set
end

local BOTH_WAYS = [[ cache-control connection content-encoding content-length content-type keep-alive
  proxy-connection proxy-status transfer-encoding upgrade via x-envoy-attempt-count x-envoy-decorator-operation
  x-request-id ]]

-- Envoy has room for one value of these, and joins further ones to it.
local JOINED = {
  request = set_of(BOTH_WAYS .. [[ :authority :method :path :protocol :scheme accept accept-encoding
    access-control-request-headers access-control-request-method access-control-request-private-network
    authentication authorization cdn-loop expect grpc-accept-encoding grpc-timeout if-match if-modified-since
    if-none-match if-range if-unmodified-since origin pragma referer te user-agent x-client-trace-id
    x-envoy-external-address x-envoy-internal x-envoy-max-retries x-envoy-original-path x-envoy-retry-on
    x-envoy-upstream-rq-timeout-ms x-forwarded-client-cert x-forwarded-for x-forwarded-host x-forwarded-port
    x-forwarded-proto ]]),
  response = set_of(BOTH_WAYS .. [[ :status access-control-allow-credentials access-control-allow-headers
    access-control-allow-methods access-control-allow-origin access-control-allow-private-network
    access-control-expose-headers access-control-max-age age date etag expires grpc-message grpc-status
    last-modified location server vary x-envoy-upstream-service-time ]]),
  request_trailers = {},
  response_trailers = set_of("grpc-message grpc-status"),
}

local function canonical(kind, name)
  name = string.lower(name)
  return name == "host" and kind == "request" and ":authority" or name
end

local function is_pseudo(name)
  return string.sub(name, 1, 1) == ":"
end

function sim.find_header(entries, name)
  for _, entry in ipairs(entries) do
    if entry[1] == name then
      return entry
    end
  end
end

local function on_one_line(text)
  return sim.is_confined and string.gsub(text, "[\r\n]", " ") or text
end

local function add(entries, kind, name, value)
  name, value = canonical(kind, on_one_line(name)), on_one_line(value)
  local entry = JOINED[kind][name] and sim.find_header(entries, name)
  if entry then
    entry[2] = entry[2] .. (entry[2] ~= "" and value ~= "" and "," or "") .. value
    return
  end
  local position = #entries + 1
  while is_pseudo(name) and position > 1 and not is_pseudo(entries[position - 1][1]) do
    position = position - 1
  end
  table.insert(entries, position, { name, value })
end

function sim.copy_headers(entries)
  local copy = {}
  for position, entry in ipairs(entries) do
    copy[position] = { entry[1], entry[2] }
  end
  return copy
end

function sim.remove_header(entries, name)
  for position = #entries, 1, -1 do
    if entries[position][1] == name then
      table.remove(entries, position)
    end
  end
end

-- For a header that Envoy sets itself, and that keeps its place.
function sim.set_header(entries, name, value)
  local entry = sim.find_header(entries, name)
  if entry then
    entry[2] = tostring(value)
  else
    table.insert(entries, { name, tostring(value) })
  end
end

local function values(self, name)
  name = canonical(self.kind, name)
  if self.phase then
    sim.ask("header", self.phase, name)
  end
  local found = {}
  for _, entry in ipairs(self.entries) do
    if entry[1] == name then
      found[#found + 1] = entry[2]
    end
  end
  return found
end

local function check_writable(self)
  if self.iterating then
    sim.fail("header map cannot be modified while iterating")
  elseif self.stream and self.stream.headers_sent then
    sim.fail("header map can no longer be modified")
  end
end

for _, method in ipairs({ "add", "remove", "replace", "setHttp1ReasonPhrase" }) do
  sim.preconditions["header map"][method] = check_writable
end

function map:get(name)
  local found = values(self, name)
  if found[1] then
    return table.concat(found, ",")
  end
end

function map:getAtIndex(name, index)
  local value = values(self, name)[index + 1]
  if value then
    return value
  end
end

function map:getNumValues(name)
  return #values(self, name)
end

function map:add(name, value)
  add(self.entries, self.kind, name, value)
end

function map:remove(name)
  sim.remove_header(self.entries, canonical(self.kind, on_one_line(name)))
end

function map:replace(name, value)
  map.remove(self, name)
  map.add(self, name, value)
end

function map:pairs()
  if self.phase then
    sim.ask("header", self.phase, "content-type")
  end
  -- Under Strict the iterator is Portico's.
  return sim.iterate(self, sim.copy_headers(self.entries), sim.is_confined)
end

-- The entries of a table given to `respond` or `httpCall`, where a list stands for a repeated header.
-- Envoy's errors name the slot of its stack that it was reading, which lies past the `count` arguments.
function sim.entries_of(headers, kind, method, count)
  local entries = {}
  for _, name in ipairs(sim.sorted_keys(headers)) do
    if type(name) == "number" then
      sim.fail("invalid key to 'next'")
    elseif type(name) ~= "string" then
      sim.bad_argument(count + 2, method, "string", type(name))
    end
    local given = rawget(headers, name)
    local is_list = type(given) == "table"
    for _, value in next, is_list and given or { given } do
      local text = sim.c_string(value) or sim.bad_argument(count + (is_list and 5 or 3), method, "string", type(value))
      add(entries, kind, sim.c_string(name), text)
    end
  end
  return entries
end

-- An answer of Envoy's own, or of `respond`.
function sim.local_reply(status, body, entries)
  entries = entries or {}
  sim.set_header(entries, ":status", status)
  if body == "" then
    sim.remove_header(entries, "content-length")
    sim.remove_header(entries, "content-type")
    return { headers = entries, chunks = {} }
  end
  sim.set_header(entries, "content-length", #body)
  if not sim.find_header(entries, "content-type") then
    sim.set_header(entries, "content-type", "text/plain")
  end
  return { headers = entries, chunks = { body } }
end

-- What Envoy answers in place of sending a request that a script has spoilt.
function sim.refusal_of_request(entries)
  for _, name in ipairs({ ":method", ":path" }) do
    if not sim.find_header(entries, name) then
      return sim.local_reply(503, "missing required header: " .. name)
    end
  end
  for _, entry in ipairs(entries) do
    if not string.find(entry[1], "^:?[%w!#$%%&'*+.^_`|~-]*$") then
      return sim.local_reply(503, "invalid header name: " .. entry[1])
    elseif string.find(entry[2], "[%z\1-\8\10-\31\127]") then
      return sim.local_reply(503, "invalid header value for: " .. entry[1])
    end
  end
end

function sim.refusal_of_response(entries)
  local status = sim.find_header(entries, ":status")
  if not (status and sim.unsigned(status[2])) then
    return sim.local_reply(502, "missing required header: :status")
  end
end

-- A buffer's state has `content`, whose `bytes` outlive the object, and the `entries` of its message.
-- The search makes a long body by giving the content `padding`: a count of spaces that follow the bytes.
local buffer = sim.behaviours.buffer

function buffer:length()
  return #self.content.bytes + (self.content.padding or 0)
end

-- A script may be slow over a long body and still be sound, so it gets to read only the usual amount.
local function padded_bytes(content, index, length)
  sim.padded_bytes_read = sim.padded_bytes_read + length
  if sim.padded_bytes_read > sim.max_body_bytes then
    sim.cut_short()
  end
  local bytes = string.sub(content.bytes, index + 1, index + length)
  return bytes .. string.rep(" ", length - #bytes)
end

function buffer:getBytes(index, length)
  if index < 0 or length < 0 or index + length > buffer.length(self) then
    sim.fail("index/length must be >= 0 and (index + length) must be <= buffer size")
  elseif self.content.padding then
    return padded_bytes(self.content, index, length)
  end
  return string.sub(self.content.bytes, index + 1, index + length)
end

-- Envoy empties the buffer even if the argument is wrong.
function sim.preconditions.buffer:setBytes()
  self.content.bytes, self.content.padding = "", nil
end

function buffer:setBytes(bytes)
  self.content.bytes = bytes
  sim.set_header(self.entries, "content-length", #bytes)
  return #bytes
end

-- Header maps and buffers.
--
-- A header map's state has `entries`, a list of `{ name, value }`. It has a `phase` if those came from a peer,
-- and a `stream` if they can no longer be changed once that stream has passed them on.

local sim = ...

local map = sim.behaviours["header map"]

local function canonical(self, name)
  name = string.lower(name)
  return name == "host" and self.phase ~= "response" and ":authority" or name
end

local function values(self, name)
  name = canonical(self, name)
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

function sim.remove_header(entries, name)
  for position = #entries, 1, -1 do
    if entries[position][1] == name then
      table.remove(entries, position)
    end
  end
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
  check_writable(self)
  table.insert(self.entries, { canonical(self, name), value })
end

function map:remove(name)
  check_writable(self)
  sim.remove_header(self.entries, canonical(self, name))
end

function map:replace(name, value)
  map.remove(self, name)
  map.add(self, name, value)
end

map.setHttp1ReasonPhrase = check_writable

function map:pairs()
  if self.phase then
    sim.ask("header", self.phase, "content-type")
  end
  return sim.iterate(self, self.entries)
end

-- The entries of a table given to `respond` or `httpCall`, where a list stands for a repeated header.
function sim.entries_of(headers, method)
  local entries = {}
  for _, name in ipairs(sim.sorted_keys(headers)) do
    local given = rawget(headers, name)
    for _, value in next, type(given) == "table" and given or { given } do
      if not (sim.text(name) and sim.text(value)) then
        sim.fail(string.format("bad header given to '%s' (string expected, got %s)",
          method, type(sim.text(name) and value or name)))
      end
      entries[#entries + 1] = { string.lower(name), sim.text(value) }
    end
  end
  return entries
end

function sim.by_name(entries)
  local headers = {}
  for _, entry in ipairs(entries) do
    headers[entry[1]] = entry[2]
  end
  return headers
end

-- A buffer's state has `content`, whose `bytes` outlive the object, and the `entries` of its message.
local buffer = sim.behaviours.buffer

function buffer:length()
  return #self.content.bytes
end

function buffer:getBytes(index, length)
  if index < 0 or length < 0 or index + length > #self.content.bytes then
    sim.fail("index/length must be >= 0 and (index + length) must be <= buffer size")
  end
  return string.sub(self.content.bytes, index + 1, index + length)
end

function buffer:setBytes(bytes)
  self.content.bytes = bytes
  sim.remove_header(self.entries, "content-length")
  table.insert(self.entries, { "content-length", tostring(#bytes) })
  return #bytes
end

-- Metadata, filter state and TLS.

local sim = ...

local behaviours = sim.behaviours

-- A copy, as Envoy makes one on each `get`. JSON's null becomes nil.
local function export(value)
  if value == sim.null then
    return nil
  elseif type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in next, value do
    copy[key] = export(item)
  end
  return copy
end

-- A copy of a value on its way into Envoy: a table is a list, or has only strings as keys.
local function import(value)
  local kind = type(value)
  if kind == "table" then
    local copy, is_list = {}, true
    for key in next, value do
      is_list = is_list and type(key) == "number" and key >= 1
    end
    for _, key in ipairs(sim.sorted_keys(value)) do
      if not is_list and type(key) ~= "string" then
        sim.fail("unexpected type " .. type(key) .. " in table key (only string keys are supported)")
      end
      copy[key] = import(rawget(value, key))
    end
    return copy
  elseif kind == "function" or kind == "userdata" or kind == "thread" or kind == "cdata" then
    sim.fail("unexpected type '" .. kind .. "' in dynamicMetadata")
  end
  return value
end

-- These maps have their `fields` in their state. Portico gives routes no metadata, so most have none.
local function get(self, key)
  local value = self.fields and self.fields[key]
  if value ~= nil then
    return export(value)
  end
end

local function each(self)
  local entries = {}
  for position, key in ipairs(sim.sorted_keys(self.fields or {})) do
    entries[position] = { key, export(self.fields[key]) }
  end
  return sim.iterate(self, entries)
end

for _, type in ipairs({ "metadata map", "dynamic metadata map", "connection metadata map" }) do
  behaviours[type].get, behaviours[type].pairs = get, each
end

function behaviours.handle:filterContext()
  return sim.child(self, "filterContext", "metadata map", { fields = sim.context })
end

local info = behaviours["stream info"]

function info:dynamicMetadata()
  return sim.child(self, "dynamicMetadata", "dynamic metadata map", { fields = sim.dynamic_metadata })
end

behaviours["dynamic metadata map"].set = function(self, namespace, key, value)
  if self.iterating then
    sim.fail("dynamic metadata map cannot be modified while iterating")
  end
  self.fields[namespace] = self.fields[namespace] or {}
  self.fields[namespace][key] = import(value)
end

local filter_state = behaviours["filter state"]

function filter_state:get(key, field)
  if sim.filter_state[key] and not field then
    return sim.filter_state[key]
  end
end

function filter_state:set(key, factory, payload)
  -- Which factories there are depends on Envoy's extensions, but all of them are named so.
  if not string.find(factory, "^envoy%.") then
    sim.fail("'" .. factory .. "' does not have an object factory")
  end
  sim.filter_state[key] = payload
end

function info:requestedServerName()
  sim.ask("tls")
  return sim.tls == "none" and "" or "example.com"
end

function info:downstreamSslConnection()
  sim.ask("tls")
  if sim.tls == "none" then
    return nil
  end
  return sim.child(self, "tls", "TLS connection", {})
end

behaviours.connection.ssl = info.downstreamSslConnection

-- Without a client certificate, all that describes one is empty.
local blanks = { string = "", number = 0, boolean = false }
for _, method in ipairs(sim.type_named["TLS connection"].methods) do
  if string.find(method.name, "[pP]eerCertificate") then
    local with_certificate, returns = sim.default_behaviour(method), method.returns
    behaviours["TLS connection"][method.name] = function(self)
      if sim.tls == "client_certificate" then
        return with_certificate(self)
      elseif returns.kind == "object" then
        return nil
      end
      return type(returns.value) == "table" and {} or blanks[type(returns.value)]
    end
  end
end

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
      is_list = is_list and type(key) == "number" and key >= 1 and key % 1 == 0
    end
    for _, key in ipairs(sim.sorted_keys(value)) do
      if not is_list and type(key) ~= "string" then
        sim.fail("unexpected type " .. type(key) .. " in table key (only string keys are supported)")
      end
      copy[is_list and key or sim.c_string(key)] = import(rawget(value, key))
    end
    return copy
  elseif kind == "function" or kind == "userdata" or kind == "thread" or kind == "cdata" then
    sim.fail("unexpected type '" .. kind .. "' in dynamicMetadata")
  end
  return kind == "string" and sim.c_string(value) or value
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

local function check_unreserved(name)
  for _, prefix in ipairs(sim.reserved_prefixes) do
    if type(name) == "string" and string.sub(name, 1, #prefix) == prefix then
      sim.fail("'" .. name .. "' is not the script's to write: names that start with `" .. prefix .. "` are reserved")
    end
  end
end

local MAX_DEPTH = 100

local function check_depth(value, depth)
  if type(value) == "table" then
    if depth > MAX_DEPTH then
      sim.fail("the metadata holds itself, or is nested too deeply")
    end
    for _, item in next, value do
      check_depth(item, depth + 1)
    end
  end
end

sim.preconditions["filter state"].set = sim.is_confined and function(_, name)
  check_unreserved(name)
end

sim.preconditions["dynamic metadata map"].set = function(self, namespace, _, value)
  if sim.is_confined then
    check_depth(value, 1)
    check_unreserved(namespace)
  end
  if self.iterating then
    sim.fail("dynamic metadata map cannot be modified while iterating")
  end
end

behaviours["dynamic metadata map"].set = function(self, namespace, key, value)
  value = import(value)
  self.fields[namespace] = self.fields[namespace] or {}
  self.fields[namespace][key] = value
end

local filter_state = behaviours["filter state"]

-- No object that is imitated has fields.
function filter_state:get(key, field)
  local object = sim.filter_state[key]
  if object and field == nil then
    return object
  elseif object and not sim.text(field) then
    sim.bad_argument(2, "get", "string", type(field))
  end
end

local BOOLEANS = {
  ["true"] = "true", t = "true", yes = "true", y = "true", ["1"] = "true",
  ["false"] = "false", f = "false", no = "false", n = "false", ["0"] = "false",
}

-- Each gives the object as text, or nil if it cannot make one.
local factories = { ["envoy.bool"] = function(payload) return BOOLEANS[string.lower(payload)] end }

-- Past the first two, these make objects for Envoy's own filters, and their payloads go unchecked here.
for name in string.gmatch([[ string hashable_string ai.llm_protocol.request ai.model.request
  filters.listener.original_dst.local_ip filters.listener.original_dst.remote_ip network.application_protocols
  network.ip network.network_namespace network.transport_socket.http_11_proxy.info
  network.transport_socket.original_dst_address network.upstream_server_name network.upstream_subject_alt_names
  ratelimit.hits_addend router.debug_config tcp_proxy.cluster tcp_proxy.disable_tunneling
  tcp_proxy.per_connection_idle_timeout_ms upstream.dynamic_host upstream.dynamic_port ]], "%S+") do
  factories["envoy." .. name] = tostring
end

function filter_state:set(key, factory, payload)
  local make = factories[factory] or sim.fail("'" .. factory .. "' does not have an object factory")
  sim.filter_state[key] = make(payload)
    or sim.fail("failed to create an object '" .. key .. "' from value '" .. payload .. "'")
end

-- Only Envoy's own filters write any.
function info:dynamicTypedMetadata()
  return nil
end

behaviours["connection stream info"].dynamicTypedMetadata = info.dynamicTypedMetadata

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

-- Tells the search of the inputs that no other part asks for: trailers, the connection, chance and the headers of replies.

local sim = ...

if not sim.is_check then
  return
end

local behaviours = sim.behaviours

local get = behaviours["header map"].get

behaviours["header map"].get = function(self, name)
  local phase = string.match(self.kind, "^(%a+)_trailers$")
  if phase then
    sim.ask("trailer", phase, string.lower(name))
  end
  return get(self, name)
end

local call = behaviours.handle.httpCall

local function watched(...)
  local headers, number = ..., sim.call_number
  if headers and sim.form == "probed" then
    sim.watch(headers, function(name) sim.ask("header", number, name) end)
  end
  return ...
end

function behaviours.handle:httpCall(...)
  return watched(call(self, ...))
end

-- Only the first few results are extreme, so that a loop which waits for another one ends.
local EXTREME_DRAWS = 4

function sim.template.math.random(...)
  local drawn = math.random(...)
  if not sim.is_handling then
    return drawn
  end
  sim.ask("chance")
  sim.draws = sim.draws + 1
  if not sim.chance or sim.draws > EXTREME_DRAWS then
    return drawn
  elseif select("#", ...) == 0 then
    return sim.chance
  end
  local low, high = ...
  low, high = high and low or 1, high or low
  return math.floor(sim.chance * (high - low + 1)) + low
end

local chosen_by_client = { commonName = true, dnsSansPeerCertificate = true, issuerPeerCertificate = true,
  subjectPeerCertificate = true, uriSanPeerCertificate = true }

for _, object in ipairs(sim.types) do
  for _, method in ipairs(object.methods) do
    if chosen_by_client[method.name] then
      local usual = behaviours[object.name][method.name] or sim.default_behaviour(method)
      behaviours[object.name][method.name] = function(self)
        local value = usual(self)
        if sim.tls ~= "client_certificate" then
          return value
        end
        sim.ask("certificate", "request", method.name)
        local chosen = sim.certificate[method.name]
        if chosen and type(value) == "table" then
          return { chosen ~= "" and chosen or nil }
        end
        return chosen or value
      end
    end
  end
end

for method, input in next, { protocol = "protocol", downstreamRemoteAddress = "address", downstreamDirectRemoteAddress = "address" } do
  behaviours["stream info"][method] = function()
    sim.ask(input)
    return sim[input]
  end
end

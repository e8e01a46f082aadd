-- Runs the probe that a request names, and writes down each call for the next request to fetch.

local probes, transcript, already_called = {}, {}, {}
local probe, phases
-- Is different in every exchange.
local unique

local function note(line)
  transcript[#transcript + 1] = line
end

local function show(value)
  if type(value) == "string" then
    local steady = value:gsub("%x+%-%x+%-%x+%-%x+%-%x+", "UUID"):gsub("%d+%.%d+%.%d+%.%d+", "IP"):gsub(": 0x%x+", "")
    return '"' .. steady:gsub("[^ -~]", function(byte) return "\\" .. byte:byte() end) .. '"'
  elseif type(value) == "table" then
    local fields = {}
    for key, item in next, value do
      fields[#fields + 1] = show(key) .. "=" .. (key == "x-envoy-upstream-service-time" and type(item) or show(item))
    end
    table.sort(fields)
    return "{" .. table.concat(fields, ", ") .. "}"
  end
  return (tostring(value):gsub(": 0x%x+", ""))
end

local function list(present, ...)
  local shown = {}
  for position = 1, select("#", ...) do
    shown[position] = present((select(position, ...)))
  end
  return "(" .. table.concat(shown, ", ") .. ")"
end

-- Portico's runtime stands between the script and Envoy's methods. So an error's place may be a line of the
-- runtime, and LuaJIT cannot tell the method's name, nor that its first argument is `self`.
local function as_if_direct(message, name)
  return (tostring(message):gsub("^.-:%d+: ", ""):gsub("#(%d) to '([%a?]+)'", function(position, called)
    return called ~= name and "#" .. position - 1 .. " to '" .. name .. "'"
  end))
end

local function record(label, present, ok, ...)
  if not ok then
    return note(label .. " throws " .. show(as_if_direct(..., label:match("^%w+"))))
  end
  note(label .. " gives " .. list(present, ...))
  return ...
end

local function observe(object, name)
  local class = class_of(object)
  local line = class and "# " .. class .. " " .. name
  if line and not already_called[line] then
    already_called[line] = true
    note(line)
  end
end

local function invoke(present, object, name, ...)
  local label = name .. list(show, ...):sub(1, 120)
  if not object or not object[name] then
    return note(label .. " is not there")
  end
  observe(object, name)
  return record(label, present, pcall(object[name], object, ...))
end

-- Gives the method's results, or nothing if it throws.
local function call(object, name, ...)
  return invoke(show, object, name, ...)
end

-- The same for values that cannot be equal, where only the type and the match with a pattern count.
local function like(pattern, object, name, ...)
  local function shape(value)
    if type(value) == "table" then
      return value[1] and "list of " .. shape(value[1]) or "{}"
    elseif value and value ~= "" and value ~= 0 then
      local text = type(value) == "number" and string.format("%.0f", value) or tostring(value)
      return type(value) .. (text:find("^" .. pattern .. "$") and " like " .. pattern or " " .. text)
    end
    return show(value)
  end
  return invoke(shape, object, name, ...)
end

-- Calls a method with its arguments cut short at each place, and with each in turn of every wrong type.
local function misuse(object, name, ...)
  for position = 1, select("#", ...) do
    -- Under Strict, `set` is passed a missing name as nil.
    if name ~= "set" or position > 1 then
      call(object, name, unpack({ ... }, 1, position - 1))
    end
    for _, wrong in ipairs({ { nil }, { true }, { {} }, { show } }) do
      local arguments = { ... }
      arguments[position] = wrong[1]
      call(object, name, unpack(arguments, 1, select("#", ...)))
    end
  end
end

local function try(label, action, ...)
  return record(label, show, pcall(action, ...))
end

-- One step of `pairs(object)` for each call of the result.
local function iterator(object)
  observe(object, "__pairs")
  return object and try("pairs", function() return (pairs(object)) end)
end

-- Only header maps have an order.
local function each(object, is_ordered)
  observe(object, "__pairs")
  try("loop", function()
    local seen = {}
    for key, value in pairs(object or {}) do
      -- Envoy adds the date to a response as it sends it.
      if key ~= "date" then
        seen[is_ordered and #seen + 1 or key] = is_ordered and key .. ": " .. value or value
      end
    end
    return seen
  end)
end

local function target(extra)
  local headers = { [":method"] = "POST", [":path"] = "/call", [":authority"] = "service" }
  for name, value in next, extra or {} do
    headers[name] = value
  end
  return headers
end

function envoy_on_request(handle)
  local order = (handle:headers():get("x-order") or ""):reverse()
  -- Only HTTPS listeners add it, and routing takes it away.
  handle:headers():remove("x-portico-listener")
  local name
  local has_transcript = unique
  name, phases, unique = order:match("^(%S+) (%S+) (%S+)$")
  probe = probes[name]
  if order == "transcript" then
    local text = table.concat(transcript, "\n")
    transcript = {}
    handle:respond({ [":status"] = has_transcript and "200" or "404" }, text)
  elseif probe and phases ~= "Response" then
    probe(handle, "request")
  end
end

function envoy_on_response(handle)
  if probe and phases ~= "Request" then
    note("response")
    probe(handle, "response")
  end
end

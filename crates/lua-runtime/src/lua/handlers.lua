-- Loads the script, and stands between Envoy and its handlers. On its own, Envoy lets a request pass when they throw.

local runtime = ...

local find, getinfo, gsub, pcall, type, xpcall = string.find, debug.getinfo, string.gsub, pcall, type, xpcall
local check_methods, learn_secrets, meter = runtime.check_methods, runtime.learn_secrets, runtime.meter

local OWN_METADATA = "portico.lua"
local own_place = "^" .. gsub(getinfo(1, "S").short_src, "%p", "%%%0") .. ":%d+: "

-- The message, starting with the script's own file and line.
local function describe(thrown)
  local is_text = type(thrown) == "string" or type(thrown) == "number"
  local message = gsub(is_text and thrown or "error raised with a " .. type(thrown), own_place, "")
  for level = 2, find(message, "^[^:]+%.lua:%d+: ") and 0 or 20 do
    local frame = getinfo(level, "Sl")
    if frame and find(frame.source, "^=.*%.lua$") then
      return string.sub(frame.source, 2) .. ":" .. frame.currentline .. ": " .. message
    end
  end
  return message
end

local function report(handle, message, consequence)
  local stats = handle:stats()
  stats:counter("errors"):inc()
  stats:counter(runtime.counter):inc()
  -- One line, whatever the script or a client has put into the message.
  local line = gsub(runtime.redact and runtime.redact(message) or message, "%c", " ")
  handle:logErr(runtime.name .. ": " .. line .. consequence)
end

local function refuse(handle)
  handle:respond({ [":status"] = "500" })
end

-- Once a body streams, its request is on its way and cannot be answered. The response is replaced instead.
local has_condemned = false

local function condemn(handle)
  has_condemned = true
  runtime.original("DynamicMetadataMap", "set")(handle:streamInfo():dynamicMetadata(), OWN_METADATA, runtime.name, true)
end

local function is_condemned(handle)
  return (handle:streamInfo():dynamicMetadata():get(OWN_METADATA) or {})[runtime.name]
end

local function clear(headers)
  local names = {}
  for name in pairs(headers) do
    names[#names + 1] = name
  end
  for _, name in ipairs(names) do
    headers:remove(name)
  end
end

local function replace_response(handle)
  local headers = handle:headers()
  clear(headers)
  headers:add(":status", "500")
  local set_bytes
  for chunk in handle:bodyChunks() do
    set_bytes = set_bytes or runtime.original("BufferWrapper", "setBytes")
    set_bytes(chunk, "")
  end
  clear(handle:trailers() or {})
end

local function run(handler, handle)
  check_methods()
  if learn_secrets then
    learn_secrets(handle)
  end
  meter.reset()
  handler(handle)
  meter.check()
end

local function on_request(handler)
  return function(handle)
    local ok, message = xpcall(run, describe, handler, handle)
    if not ok then
      meter.reset()
      pcall(report, handle, message, runtime.fail_open and "; the request goes on" or "; the request gets 500")
      if not runtime.fail_open and not pcall(refuse, handle) then
        condemn(handle)
      end
    end
  end
end

local function on_response(handler)
  return function(handle)
    if has_condemned and is_condemned(handle) then
      meter.reset()
      replace_response(handle)
    elseif handler then
      local ok, message = xpcall(run, describe, handler, handle)
      if not ok then
        report(handle, message, "; the response goes on")
      end
    end
  end
end

local function defined(name)
  local handler = rawget(runtime.environment, name)
  return type(handler) == "function" and handler or nil
end

local ok, request, response = xpcall(function()
  runtime.load()
  return defined("envoy_on_request"), defined("envoy_on_response")
end, describe)
runtime.main = nil
-- Loading leaves as much garbage as it leaves script, on every worker.
collectgarbage()

if not ok then
  -- Envoy heeds the error only on its main thread. A worker where the script fails would go on without it.
  rawset(_G, "envoy_on_request", on_request(function() error(request, 0) end))
  error(runtime.name .. ": " .. request, 0)
end
local may_condemn = request and runtime.may_stream and not runtime.fail_open
rawset(_G, "envoy_on_request", request and on_request(request))
rawset(_G, "envoy_on_response", (response or may_condemn) and on_response(response) or nil)

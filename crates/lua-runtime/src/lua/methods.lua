-- Puts checks in front of the methods of Envoy's objects.
--
-- Envoy looks a method up in the object's metatable itself, where a script would also find the finalizer. Each type
-- gets a table of methods in its place, and the originals stay out of reach.

local runtime = ...

local error, find, sub, type = error, string.find, string.sub, type
local backends, in_own_coroutine, meter = runtime.backends, runtime.in_own_coroutine, runtime.meter
local registry, reserved_prefixes = debug.getregistry(), runtime.reserved_prefixes
local is_confined = runtime.environment ~= _G

local function resumed(left, slices, seconds, calls, ...)
  meter.restore(left, slices, seconds, calls)
  return ...
end

local function refuse_own_coroutine(name)
  if in_own_coroutine() then
    error("`" .. name .. "` is called from a coroutine of the script's own", 0)
  end
end

local function waiting(name, method)
  return function(...)
    refuse_own_coroutine(name)
    local left, slices, seconds, calls = meter.save()
    return resumed(left, slices, seconds, calls, method(...))
  end
end

local function refuse_reserved(method)
  return function(object, name, ...)
    for _, prefix in ipairs(reserved_prefixes) do
      if type(name) == "string" and sub(name, 1, #prefix) == prefix then
        error("'" .. name .. "' is not the script's to write: names that start with `" .. prefix .. "` are reserved", 0)
      end
    end
    return method(object, name, ...)
  end
end

local function check_handle(methods, originals)
  for _, name in ipairs({ "body", "httpCall", "respond", "trailers" }) do
    methods[name] = waiting(name, originals[name])
  end

  local call = methods.httpCall
  function methods.httpCall(handle, name, ...)
    local cluster = backends[name]
    if is_confined and not cluster then
      error("the script's `backends` has no '" .. tostring(name) .. "'", 0)
    end
    meter.count_call()
    return call(handle, cluster or name, ...)
  end

  local body, chunks, trailers = methods.body, methods.bodyChunks, methods.trailers
  local streamed = setmetatable({}, { __mode = "k" })
  -- The first of these methods that a handler calls decides whether its message streams.
  local function note(streams, handle)
    if type(handle) == "userdata" and streamed[handle] == nil then
      streamed[handle] = streams
    end
  end

  -- Once a message has ended in trailers, the buffer that Envoy would make is a null pointer.
  function methods.body(...)
    local handle, even_if_empty = ...
    if even_if_empty == true and streamed[handle] and not body(handle) and trailers(handle) then
      error("cannot call body(true) after the trailers have been waited for, which can crash Envoy", 0)
    end
    note(false, handle)
    return body(...)
  end

  function methods.trailers(...)
    note(true, ...)
    return trailers(...)
  end

  function methods.bodyChunks(...)
    local handle = ...
    local next_chunk = waiting("bodyChunks", chunks(...))
    return function()
      meter.check()
      note(true, handle)
      local chunk = next_chunk()
      -- A body may be of any length, so each chunk has a budget of its own.
      if chunk then
        meter.reset()
        return chunk
      end
    end
  end

  if is_confined then
    methods.clearRouteCache, methods.setUpstreamOverrideHost = nil, nil
  end
end

local function replace_methods(type_name, originals)
  local methods = {}
  for name, method in next, originals do
    if sub(name, 1, 3) == "log" then
      methods[name] = runtime.redact and function(object, text) method(object, runtime.redact(text)) end or method
    elseif sub(name, 1, 2) ~= "__" then
      methods[name] = runtime.relayed(method)
    end
  end
  if originals.httpCall then
    check_handle(methods, originals)
  elseif is_confined and methods.set and not find(type_name, "Gauge") then
    methods.set = refuse_reserved(methods.set)
  end
  originals.__index, originals.__pairs = methods, originals.__pairs and runtime.relayed(originals.__pairs)
  if is_confined then
    runtime.guard_hazards(type_name, methods, originals)
    runtime.guard_framing(methods)
  end
end

local handle_type

-- Envoy adds its types only after the top-level code has run, so this waits for a request.
function runtime.check_methods()
  if not handle_type or handle_type.__index == handle_type then
    local found
    for name, originals in next, registry do
      if type(name) == "string" and type(originals) == "table" and rawget(originals, "logInfo") then
        replace_methods(name, originals)
        found = originals.httpCall and originals or found
      end
    end
    handle_type = found or error("this Envoy's Lua API is not one that Portico can confine", 0)
  end
end

-- For the runtime's own use, where the script's rules do not hold.
function runtime.original(type_pattern, name)
  for type_name, originals in next, registry do
    if type(type_name) == "string" and find(type_name, type_pattern) and rawget(originals, name) then
      return originals[name]
    end
  end
end

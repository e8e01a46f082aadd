-- Calls in which Envoy trusts its caller, and would read or write memory that is not the script's.

local runtime = ...

local MAX_METADATA_DEPTH = 100

local function check_length(method, text, length)
  length = tonumber(length)
  if length and (type(text) == "string" or type(text) == "number") and not (length >= 0 and length <= #(text .. "")) then
    error("`" .. method .. "` is given a length that its string does not have", 0)
  end
end

local function check_lengths(handle)
  local import, verify = handle.importPublicKey, handle.verifySignature
  function handle.importPublicKey(...)
    local _, key, length = ...
    check_length("importPublicKey", key, length)
    return import(...)
  end
  function handle.verifySignature(...)
    local _, _, _, signature, signature_length, data, data_length = ...
    check_length("verifySignature", signature, signature_length)
    check_length("verifySignature", data, data_length)
    return verify(...)
  end
end

-- Envoy's iterator points into the headers, and is guarded only against changes through the same object. This one
-- works on a copy, and keeps Envoy's rules.
local function iterate_over_copies(map, metatable)
  local iterating, each, count = setmetatable({}, { __mode = "k" }), metatable.__pairs, map.getNumValues
  for _, name in ipairs({ "add", "remove", "replace", "setHttp1ReasonPhrase" }) do
    local change = map[name]
    map[name] = function(...)
      local headers = ...
      if iterating[headers] then
        count(headers, "")
        error("header map cannot be modified while iterating", 0)
      end
      return change(...)
    end
  end
  function metatable.__pairs(headers)
    if iterating[headers] then
      count(headers, "")
      error("cannot create a second iterator before completing the first", 0)
    end
    local copy, position = {}, 0
    for name, value in runtime.relayed(each(headers)) do
      copy[position + 1], copy[position + 2], position = name, value, position + 2
    end
    iterating[headers], position = true, 0
    return function()
      -- This throws once the object has died.
      count(headers, "")
      position = position + 2
      if copy[position] then
        return copy[position - 1], copy[position]
      end
      iterating[headers] = nil
    end
  end
end

local function check_depth(value, depth)
  if type(value) == "table" then
    if depth > MAX_METADATA_DEPTH then
      error("the metadata holds itself, or is nested too deeply", 0)
    end
    for _, item in next, value do
      check_depth(item, depth + 1)
    end
  end
end

function runtime.guard_hazards(type_name, methods, metatable)
  if methods.importPublicKey then
    check_lengths(methods)
  elseif methods.getNumValues then
    iterate_over_copies(methods, metatable)
  elseif methods.set and string.find(type_name, "DynamicMetadata") then
    local set = methods.set
    function methods.set(...)
      local _, _, _, value = ...
      check_depth(value, 1)
      return set(...)
    end
  end
end

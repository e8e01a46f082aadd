-- Keeps a script from moving the end of a header or of a message. Over HTTP/1, what lay beyond it would pass for
-- another request or response, and the connection may be shared with other routes.

local runtime = ...

local find, gsub, lower, match, type = string.find, string.gsub, string.lower, string.match, type

local FRAMING = { ["content-length"] = "length", ["transfer-encoding"] = "encoding" }

-- As Envoy or a lenient peer would read the name.
local function framing(name)
  return type(name) == "string" and #name >= #"content-length" and FRAMING[lower(match(name, "^%s*([^%z%s:]*)"))]
end

local function has_line_break(text)
  return type(text) == "string" and (find(text, "\n", 1, true) or find(text, "\r", 1, true))
end

local function on_one_line(text)
  return has_line_break(text) and gsub(text, "[\r\n]", " ") or text
end

local function cleaned(headers)
  local copy = {}
  for name, value in next, headers do
    if type(value) == "table" then
      local values = {}
      for position, item in next, value do
        values[position] = on_one_line(item)
      end
      value = values
    end
    if not framing(name) then
      copy[on_one_line(name)] = on_one_line(value)
    end
  end
  return copy
end

local handle_of_chunk = setmetatable({}, { __mode = "kv" })

local function note_chunk(handle, ...)
  if ... then
    handle_of_chunk[...] = handle
  end
  return ...
end

-- Envoy gives the message the length of the chunk, which a request that is still held up would be sent with.
local function guard_buffer(buffer)
  local set, remove = buffer.setBytes, runtime.original("HeaderMapWrapper", "remove")
  buffer.setBytes = runtime.may_set_bytes and function(...)
    local length, handle = set(...), handle_of_chunk[...]
    if handle then
      remove(handle:requestHeaders(), "content-length")
    end
    return length
  end or nil
end

-- A call that lacks an argument is passed on as it is, here and below, for Envoy's error.
local function guard_handle(handle)
  local respond, call, chunks, headers_of = handle.respond, handle.httpCall, handle.bodyChunks, handle.headers
  function handle.respond(...)
    local self, headers = ...
    if type(headers) ~= "table" then
      return respond(...)
    end
    return respond(self, cleaned(headers), select(3, ...))
  end

  function handle.httpCall(...)
    local self, backend, headers = ...
    if type(headers) ~= "table" then
      return call(...)
    end
    return call(self, backend, cleaned(headers), select(4, ...))
  end

  -- The headers leave before the chunks are changed, so they cannot promise a length.
  if runtime.may_set_bytes then
    local remove = runtime.original("HeaderMapWrapper", "remove")
    function handle.bodyChunks(...)
      local self, next_chunk, is_first = ..., chunks(...), true
      return function()
        if is_first and not runtime.in_own_coroutine() then
          is_first = false
          pcall(function() remove(headers_of(self), "content-length") end)
        end
        return note_chunk(self, next_chunk())
      end
    end
  end
end

local function guard_headers(map)
  local get, remove = map.get, map.remove
  for _, method in ipairs({ "add", "replace" }) do
    local change = map[method]
    map[method] = function(...)
      local headers, name, value = ...
      local part = (type(value) == "string" or type(value) == "number") and framing(name)
      if not part then
        if has_line_break(name) or has_line_break(value) then
          return change(headers, on_one_line(name), on_one_line(value))
        end
        return change(...)
      end
      -- Without a length, Envoy sends chunks. Removing nothing still fails wherever a change would.
      local is_wrong = part == "length" and get(headers, "content-length") ~= value .. ""
      remove(headers, is_wrong and "content-length" or " ")
    end
  end
  function map.remove(...)
    local headers, name = ...
    if has_line_break(name) then
      return remove(headers, on_one_line(name))
    end
    return remove(...)
  end
end

function runtime.guard_framing(methods)
  if methods.httpCall then
    guard_handle(methods)
  elseif methods.getNumValues then
    guard_headers(methods)
  elseif methods.setBytes then
    guard_buffer(methods)
  end
end

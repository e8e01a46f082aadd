-- Envoy runs each handler in a coroutine, and crashes if a script meddles with it.
--
-- So a script resumes only coroutines that it made, and yields only from those. Envoy's methods remember the
-- coroutine that called them, so a call from one of the script's is carried out by the handler's.

local runtime = ...

local create, resume, running, yield = coroutine.create, coroutine.resume, coroutine.running, coroutine.yield
local error, pcall, rawequal, select, type = error, pcall, rawequal, select, type

local own = setmetatable({}, { __mode = "k" })
local CALL = {}

local function rethrow(ok, ...)
  if ok then
    return ...
  end
  error(..., 0)
end

-- LuaJIT does not watch the native stack, which each call from C back into Lua takes more of.
local MAX_DEPTH, depth = 200, 0

local function left(...)
  depth = depth - 1
  return ...
end

-- `enter` is `pcall` or `resume`.
local function nested(enter, ...)
  if depth >= MAX_DEPTH then
    return false, "stack overflow"
  end
  depth = depth + 1
  return left(enter(...))
end

local function relayed(method)
  return function(...)
    if own[running()] then
      return rethrow(yield(CALL, method, ...))
    end
    return method(...)
  end
end

local function settle(thread, ...)
  local ok, request, method = ...
  if ok and rawequal(request, CALL) then
    return settle(thread, nested(resume, thread, pcall(relayed(method), select(4, ...))))
  end
  return ...
end

local library = { isyieldable = coroutine.isyieldable, running = running, status = coroutine.status }

function library.create(body)
  if type(body) ~= "function" then
    error("bad argument #1 to 'create' (function expected, got " .. type(body) .. ")", 2)
  end
  local thread = create(body)
  own[thread] = true
  return thread
end

function library.resume(thread, ...)
  if type(thread) ~= "thread" then
    error("bad argument #1 to 'resume' (coroutine expected)", 2)
  elseif not own[thread] then
    return false, "cannot resume a handler's coroutine"
  end
  return settle(thread, nested(resume, thread, ...))
end

function library.wrap(body)
  local thread = library.create(body)
  return function(...)
    return rethrow(settle(thread, nested(resume, thread, ...)))
  end
end

function library.yield(...)
  if not own[running()] then
    error("script performed an unexpected yield", 2)
  end
  return yield(...)
end

function runtime.call_nested(...)
  return rethrow(nested(pcall, ...))
end

-- Most scripts have no coroutines. They get no library, and so their calls need no check.
if runtime.may_use_coroutines then
  runtime.coroutine, runtime.relayed = library, relayed
else
  runtime.relayed = function(method) return method end
end

function runtime.in_own_coroutine()
  return own[running()]
end

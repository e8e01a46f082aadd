-- What Portico's runtime keeps a script from doing in Envoy. A check sets traps for it, and a rehearsal throws.

local sim = ...

local template, handle = sim.template, sim.behaviours.handle

function sim.refuse(trap, what, message)
  -- A name that was made of a stand-in may be one that the script never uses.
  if sim.is_check and not (sim.lacking and (trap == "path" or trap == "variable")) then
    sim.spring(trap, what)
  end
  sim.fail(message)
end

local catchable

function sim.refuse_unless_caught(trap, what, message)
  catchable = sim.is_check and { trap = trap, what = what, message = message }
  sim.fail(message)
end

function sim.spring_if_uncaught(error)
  if catchable and string.find(error, catchable.message, 1, true) then
    sim.spring(catchable.trap, catchable.what)
  end
end

for _, name in ipairs(sim.bans) do
  local library, member = string.match(name, "^(%w+)%.(%w+)$")
  local type, method = string.match(name, "^(%w+):(%w+)$")
  local function spring()
    sim.refuse("ban", name, "attempt to call method '" .. tostring(method) .. "' (a nil value)")
  end
  if type then
    sim.behaviours[type][method] = spring
  elseif library then
    template[library][member] = sim.is_check and template[library][member] and spring or nil
  elseif sim.is_check then
    template[name] = newproxy(true)
    local metatable = getmetatable(template[name])
    metatable.__call, metatable.__index, metatable.__newindex, metatable.__pairs = spring, spring, spring, spring
  end
end

-- A script resumes only coroutines that it made, and yields only from those.
local own = setmetatable({}, { __mode = "k" })

local function rethrow(ok, ...)
  if ok then
    return ...
  end
  error(..., 0)
end

local function create(body)
  local thread = coroutine.create(body)
  own[thread] = true
  return thread
end

template.coroutine.create = create

function template.coroutine.resume(thread, ...)
  if type(thread) == "thread" and not own[thread] then
    return false, "cannot resume a handler's coroutine"
  end
  return coroutine.resume(thread, ...)
end

function template.coroutine.wrap(body)
  local thread = create(body)
  return function(...)
    return rethrow(coroutine.resume(thread, ...))
  end
end

function template.coroutine.yield(...)
  if not own[coroutine.running()] then
    sim.fail("script performed an unexpected yield")
  end
  return coroutine.yield(...)
end

-- Whether or not it would have had to wait this time.
local function waiting(name, behaviour)
  return function(...)
    if own[coroutine.running()] then
      sim.refuse("coroutine", name, "`" .. name .. "` is called from a coroutine of the script's own")
    end
    return behaviour(...)
  end
end

for _, name in ipairs({ "body", "httpCall", "respond", "trailers" }) do
  handle[name] = waiting(name, handle[name])
end

local call, chunks = handle.httpCall, handle.bodyChunks

function handle:httpCall(...)
  self.call_count = (self.call_count or 0) + 1
  if self.call_count > sim.max_calls then
    sim.stop_handler("the script was stopped, since it made more than " .. sim.max_calls .. " calls")
  end
  return call(self, ...)
end

function handle:bodyChunks()
  local next_chunk = waiting("bodyChunks", chunks(self))
  return function()
    local chunk = next_chunk()
    -- Each chunk has a budget of its own.
    if chunk then
      self.call_count = 0
      return chunk
    end
  end
end

-- Takes a script through one exchange: `load`, then `exchange`.

local sim = ...

sim.define_types()

local MAX_ASKED = 64
local handlers, asked, already_asked

-- Notes that the script depends on an input, so that later runs can vary it.
function sim.ask(kind, phase, name)
  local key = kind .. (phase or "") .. (name or "")
  local can_be_sent = not name or #name <= 100 and string.find(name, "^:?[a-z0-9_.-]+$")
  if can_be_sent and not already_asked[key] and #asked < MAX_ASKED then
    already_asked[key] = true
    asked[#asked + 1] = { kind = kind, phase = phase, name = name }
  end
end

local function message_of(error)
  -- Addresses differ from run to run.
  return (string.gsub(sim.text(error) or "error raised with a " .. type(error), ": 0x%x+", ""))
end

-- Runs the top-level code. Returns whether that defined a handler, and any error.
function sim.load()
  local environment = sim.new_environment()
  local ok, error = pcall(setfenv(sim.script, environment))
  if not ok then
    return false, message_of(error)
  end
  handlers = {}
  for _, phase in ipairs({ "request", "response" }) do
    local handler = rawget(environment, "envoy_on_" .. phase)
    handlers[phase] = type(handler) == "function" and handler or nil
  end
  return next(handlers) ~= nil
end

-- Returns any error, and any reply that the handler made itself.
local function run_handler(phase, message)
  if not handlers[phase] then
    return
  end
  local stream = {
    phase = phase,
    message = message,
    thread = coroutine.create(handlers[phase]),
    chunks_seen = 0,
    ended = #message.chunks == 0,
    lease = {},
    turn = {},
  }
  sim.stream = stream
  local ok, result = coroutine.resume(stream.thread, sim.wrap("handle", stream))
  while ok and result == sim.WAITING do
    ok, result = coroutine.resume(stream.thread)
  end
  stream.lease.ended, stream.turn.ended = true, true
  local is_suspended = coroutine.status(stream.thread) == "suspended"
  -- These refer back to the handle, and so would keep it in the weak table of states for ever.
  stream.children, stream.thread = nil, nil
  if not ok then
    return message_of(result)
  elseif result == sim.RESPONDED then
    return nil, stream.reply
  elseif is_suspended then
    return "script performed an unexpected yield"
  end
end

-- Returns what the script asked for, and then the name and the error of a handler that failed.
function sim.exchange(exchange)
  asked, already_asked = {}, {}
  sim.request, sim.tls, sim.call_reply = exchange.request, exchange.tls, exchange.call_reply
  sim.dynamic_metadata, sim.filter_state, sim.stats = {}, {}, {}
  local error, own_reply = run_handler("request", exchange.request)
  if error then
    return asked, "envoy_on_request", error
  end
  -- The script's own reply passes through its response handler too.
  return asked, "envoy_on_response", (run_handler("response", own_reply or exchange.response))
end

-- Takes a script through exchanges, as Portico's runtime does in Envoy: `load`, then `explore` or `rehearse`.

local sim = ...

sim.define_types()

local MAX_ASKED = 64
local handlers, asked, already_asked, exchange, outcome

-- Notes that the script depends on an input, so that later runs can vary it.
function sim.ask(kind, phase, name)
  local key = kind .. (phase or "") .. (name or "")
  local can_be_sent = not name or #name <= 100 and string.find(name, "^:?[a-z0-9_.-]+$")
  if can_be_sent and not already_asked[key] and #asked < MAX_ASKED then
    already_asked[key] = true
    asked[#asked + 1] = { kind = kind, phase = phase, name = name }
  end
end

function sim.log(text)
  if outcome and not sim.is_check then
    table.insert(outcome.logs, text)
  end
end

function sim.record_call(name, entries, body)
  table.insert(outcome.calls, { backend = name, headers = entries, chunks = { body } })
end

-- A message, or nil if the call fails. For a synchronous call only.
function sim.reply_to_call(name)
  return exchange.call_reply or exchange.call_replies[name]
end

local STOPPED = {}

-- Ends the handler with an error that it cannot catch.
function sim.stop_handler(message)
  if coroutine.running() == sim.stream.thread and coroutine.isyieldable() then
    coroutine.yield(STOPPED, message)
  end
  sim.fail(message)
end

local function report(error, handler)
  -- Addresses differ from run to run.
  sim.report(string.gsub(sim.text(error) or "error raised with a " .. type(error), ": 0x%x+", ""), handler)
end

-- Runs the top-level code. Returns whether that defined a handler.
function sim.load(form)
  sim.form, sim.stats, handlers, outcome = form, {}, {}, nil
  sim.forget_writes()
  local environment = sim.new_environment()
  local ok, error = pcall(function()
    sim.chunk("main.lua", environment)()
    for _, phase in ipairs({ "request", "response" }) do
      local handler = environment["envoy_on_" .. phase]
      handlers[phase] = type(handler) == "function" and handler or nil
    end
  end)
  if not ok then
    report(error)
  end
  return next(handlers) ~= nil
end

-- Leaves `message` as the handler passes it on. Returns whether the handler ended well, and its stream.
local function run_handler(phase, message)
  if not handlers[phase] then
    return true, {}
  end
  local stream = {
    phase = phase,
    message = message,
    thread = coroutine.create(handlers[phase]),
    chunks_seen = 0,
    ended = #message.chunks == 0 and not message.trailers,
    lease = {},
    turn = {},
  }
  sim.stream = stream
  local ok, result, reason = coroutine.resume(stream.thread, sim.wrap("handle", stream))
  while ok and rawequal(result, sim.WAITING) do
    ok, result, reason = coroutine.resume(stream.thread)
  end
  stream.lease.ended, stream.turn.ended = true, true
  -- These refer back to the handle, and so would keep it in the weak table of states for ever.
  stream.children, stream.thread = nil, nil
  message.chunks = sim.chunks_passed_on(stream)
  if ok and rawequal(result, STOPPED) then
    ok, result = false, reason
  end
  if not ok then
    report(result, "envoy_on_" .. phase)
  end
  return ok, stream
end

local function begin(given)
  exchange, outcome, asked, already_asked = given, { calls = {}, logs = {} }, {}, {}
  sim.request, sim.tls = exchange.request, exchange.tls
  sim.dynamic_metadata, sim.filter_state = {}, {}
end

-- Stops at the first error. Returns what the script asked for.
function sim.explore(given)
  begin(given)
  local ok, stream = run_handler("request", exchange.request)
  if ok then
    -- The script's own reply passes through its response handler too.
    run_handler("response", stream.reply or exchange.response)
  end
  return asked
end

-- The response handler can still change the request's headers, but too late for the backend.
local function as_sent(message)
  local headers = {}
  for position, entry in ipairs(message.headers) do
    headers[position] = { entry[1], entry[2] }
  end
  return { headers = headers, chunks = message.chunks, trailers = message.trailers }
end

function sim.rehearse(given, fail_open)
  begin(given)
  local ok, stream = run_handler("request", exchange.request)
  local closes = not ok and not fail_open
  if closes and stream.headers_sent then
    -- The request is on its way, so its response is replaced.
    outcome.forwarded = as_sent(exchange.request)
    outcome.response = { headers = { { ":status", "500" }, { "content-length", "0" } }, chunks = {} }
    return outcome
  end
  local reply = closes and { headers = { { ":status", "500" } }, chunks = {} } or stream.reply
  outcome.forwarded = not reply and as_sent(exchange.request) or nil
  outcome.response = reply or exchange.response
  run_handler("response", outcome.response)
  return outcome
end

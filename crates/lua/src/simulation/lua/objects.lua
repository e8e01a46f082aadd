-- Builds Envoy's objects from the table of types and methods.
--
-- An object is an empty userdata, as in Envoy. Its state is a table that the script cannot reach, and is the
-- `self` of the behaviours that the other parts define. The script can change the methods of strings, so all
-- parts write `string.lower(s)` and never `s:lower()`.

local sim = ...

local states = setmetatable({}, { __mode = "k" })
local prototypes = {}

-- By type and method. `pairs` is the behaviour of `pairs(object)`.
sim.behaviours = {}
-- The same, for what is checked before the arguments are.
sim.preconditions = {}
sim.is_confined = sim.rules.mode == "Strict"
sim.type_named = {}
for _, type in ipairs(sim.types) do
  sim.behaviours[type.name], sim.preconditions[type.name] = {}, {}
  sim.type_named[type.name] = type
end

function sim.fail(message)
  error(message, 0)
end

-- An object lives until its `lease` ends: by default, until the handler next waits.
function sim.wrap(type, state)
  local object = newproxy(prototypes[type])
  state.type = type
  state.children = {}
  state.lease = state.lease or not sim.type_named[type].lives_forever and sim.stream.turn
  states[object] = state
  return object
end

-- The same object each time, for as long as it lives.
function sim.child(parent, key, type, state)
  local object = parent.children[key]
  if not object or states[object].lease.ended then
    object = sim.wrap(type, state)
    parent.children[key] = object
  end
  return object
end

function sim.check_alive(state)
  if state.lease and state.lease.ended then
    sim.fail("object used outside of proper scope")
  end
end

-- The iterator of `pairs(object)`. Until it has run to its end, `self.iterating` stays set. Then Envoy's own dies.
function sim.iterate(self, entries, outlives_its_end)
  if self.iterating then
    sim.fail("cannot create a second iterator before completing the first")
  end
  self.iterating = true
  local position, iterator = 0, { lease = {} }
  return function()
    sim.check_alive(self)
    sim.check_alive(iterator)
    position = position + 1
    local entry = entries[position]
    if entry then
      return entry[1], entry[2]
    end
    self.iterating, iterator.lease.ended = false, not outlives_its_end
  end
end

function sim.is_iterating(object)
  local state = states[object]
  return state and state.iterating and not state.lease.ended
end

-- LuaJIT's own order of keys differs from one process to the next, and verdicts must not.
function sim.sorted_keys(map)
  local numbers, strings, others = {}, {}, {}
  for key in next, map do
    local list = type(key) == "number" and numbers or type(key) == "string" and strings or others
    list[#list + 1] = key
  end
  table.sort(numbers)
  table.sort(strings)
  table.move(strings, 1, #strings, #numbers + 1, numbers)
  return table.move(others, 1, #others, #numbers + 1, numbers)
end

function sim.text(value)
  if type(value) == "string" or type(value) == "number" then
    return tostring(value)
  end
end

-- Envoy reads most names and values only up to a NUL byte.
function sim.c_string(value)
  local text = sim.text(value)
  return text and string.match(text, "^%Z*")
end

function sim.integer(value)
  local number = sim.text(value) and tonumber(value)
  return number and (math.modf(number))
end

-- As Envoy reads a number that comes as text.
function sim.unsigned(text)
  return tonumber(string.match(text, "^%s*%+?(%d+)%s*$") or "")
end

-- By kind of parameter: what it expects, and a conversion that gives nil for anything else.
local parameters = {
  text = { expected = "string", convert = sim.c_string },
  optional_text = { expected = "string", convert = sim.c_string, may_be_nil = true },
  bytes = { expected = "string", convert = sim.text },
  optional_bytes = { expected = "string", convert = sim.text, may_be_nil = true },
  integer = { expected = "number", convert = sim.integer },
  headers = { expected = "table", convert = function(value) return type(value) == "table" and value or nil end },
  flag = {
    expected = "boolean",
    convert = function(value) if type(value) == "boolean" then return value end end,
    may_be_missing = true,
  },
}

function sim.bad_argument(position, method, expected, got)
  sim.fail(string.format("bad argument #%d to '%s' (%s expected, got %s)", position, method, expected, got))
end

local function check_arguments(method, ...)
  local count, arguments = select("#", ...), { ... }
  for position, kind in ipairs(method.parameters) do
    local parameter, value = parameters[kind], arguments[position]
    local missing = position > count
    if parameter and not (parameter.may_be_nil and value == nil or parameter.may_be_missing and missing) then
      arguments[position] = parameter.convert(value)
      if arguments[position] == nil then
        sim.bad_argument(position, method.name, parameter.expected, missing and "no value" or type(value))
      end
    end
  end
  return unpack(arguments, 1, count)
end

function sim.default_behaviour(method)
  local kind, value = method.returns.kind, method.returns.value
  assert(kind ~= "computed", method.name)
  return function(self)
    if kind == "object" then
      return sim.child(self, method.name, value, {})
    elseif type(value) == "table" then
      return { unpack(value) }
    elseif kind ~= "nothing" then
      return value
    end
  end
end

local function bind(type_name, method, behaviour)
  local precondition = sim.preconditions[type_name][method.name]
  return function(object, ...)
    local self = states[object]
    if not self or self.type ~= type_name then
      sim.fail(string.format("'%s' must be called on a %s, with a colon (got %s)", method.name, type_name, type(object)))
    end
    sim.check_alive(self)
    if precondition then
      precondition(self, ...)
    end
    return behaviour(self, check_arguments(method, ...))
  end
end

local function log(_, text)
  sim.log(text)
end

-- Where Strict removes a method, a check finds a trap in its place, and a rehearsal nothing.
local function behaviour_of(type, method)
  local unconfined = sim.unconfined[method.name]
  if unconfined and not sim.is_check then
    return not sim.is_confined and unconfined
  end
  return sim.behaviours[type.name][method.name] or sim.default_behaviour(method)
end

-- Called once all behaviours are defined.
function sim.define_types()
  for _, type in ipairs(sim.types) do
    local behaviours, methods = sim.behaviours[type.name], {}
    for _, list in ipairs({ type.methods, sim.logging }) do
      for _, method in ipairs(list) do
        local behaviour = list == sim.logging and log or behaviour_of(type, method)
        methods[method.name] = behaviour and bind(type.name, method, behaviour) or nil
      end
    end
    prototypes[type.name] = newproxy(true)
    local metatable = getmetatable(prototypes[type.name])
    metatable.__index = methods
    metatable.__pairs = behaviours.pairs and bind(type.name, { name = "pairs", parameters = {} }, behaviours.pairs)
  end
end

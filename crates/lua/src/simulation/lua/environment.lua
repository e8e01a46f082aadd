-- The globals that a script sees: copies of what is allowed, which behave alike in every process.

local sim = ...

local START_OF_2026 = 1767225600
local string_metatable = getmetatable("")
local elapsed

-- Every look at the clock moves it on a little: runs repeat exactly, yet a wait for the clock ends.
function sim.now()
  elapsed = elapsed + 0.001
  return START_OF_2026 + elapsed
end

local function copy(library)
  local copied = {}
  for name, value in next, library do
    copied[name] = value
  end
  return copied
end

local function ordered_pairs(...)
  local iterator, map, first = pairs(...)
  if iterator ~= next or first ~= nil then
    return iterator, map, first
  end
  local keys, position = sim.sorted_keys(map), 0
  return function(_, previous)
    -- The iterator may be used again from the start, as `next` can.
    position = previous == nil and 0 or position
    while position < #keys do
      position = position + 1
      local value = rawget(map, keys[position])
      if value ~= nil then
        return keys[position], value
      end
    end
  end, map, nil
end

local MAX_ORDERED_KEYS = 256
local is_large = setmetatable({}, { __mode = "k" })

local function is_ordered(key)
  return type(key) == "number" or type(key) == "string"
end

local function precedes(a, b)
  if type(a) == type(b) then
    return a < b
  end
  return type(a) == "number"
end

-- In the order of `ordered_pairs`. Each call looks at every key, so a large table keeps LuaJIT's own order.
local function ordered_next(...)
  local map, previous = ...
  if type(map) ~= "table" or is_large[map] then
    return next(...)
  end
  local is_among_ordered, following, count = previous == nil or is_ordered(previous), nil, 0
  for key in next, is_among_ordered and map or {} do
    count = count + 1
    if previous == nil and count > MAX_ORDERED_KEYS then
      is_large[map] = true
      return next(map)
    elseif is_ordered(key) and (previous == nil or precedes(previous, key)) and (not following or precedes(key, following)) then
      following = key
    end
  end
  if not following then
    following = previous
    if is_among_ordered then
      following = nil
    end
    repeat
      following = next(map, following)
    until not is_ordered(following)
  end
  if following == nil then
    return nil
  end
  return following, rawget(map, following)
end

local template = {}
for _, name in ipairs(sim.globals) do
  local value = _G[name]
  template[name] = name ~= "_G" and type(value) == "table" and copy(value) or value
end
template._G = nil
template.EnvoyTimestampResolution = { MILLISECOND = 0, MICROSECOND = 1 }
template.next, template.pairs = ordered_next, ordered_pairs

function template.print(...)
  local texts = { ... }
  for position = 1, select("#", ...) do
    texts[position] = tostring(texts[position])
  end
  sim.log(table.concat(texts, "\t"))
end

function template.getmetatable(value)
  if type(value) == "table" or type(value) == "string" then
    return getmetatable(value)
  end
  return nil
end

function template.os.clock()
  return sim.now() - START_OF_2026
end

function template.os.time(date)
  return date == nil and math.floor(sim.now()) or os.time(date)
end

function template.os.date(format, time)
  return (os.date(format, time or math.floor(sim.now())))
end

-- Later parts put their own functions and traps into it.
sim.template = template

-- Nothing of an earlier run is left in it.
function sim.new_environment()
  local environment = {}
  for name, value in next, template do
    environment[name] = type(value) == "table" and copy(value) or value
  end
  environment._G, environment.require = environment, sim.new_require(environment)

  for name in next, string_metatable do
    string_metatable[name] = nil
  end
  string_metatable.__index = environment.string
  elapsed = 0
  math.randomseed(0)
  collectgarbage("restart")
  return environment
end

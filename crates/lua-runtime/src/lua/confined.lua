-- The globals of a script under Strict: copies of what is allowed, with no way back to the real ones.

local runtime = ...

local gsub, meter = string.gsub, runtime.meter

local function copy(library)
  local copied = {}
  for name, value in next, library do
    copied[name] = value
  end
  return copied
end

local globals = {}
for _, name in ipairs(runtime.globals) do
  local value = _G[name]
  globals[name] = type(value) == "table" and copy(value) or value
end
globals._G, globals.coroutine, globals.string.dump = globals, runtime.coroutine, nil
globals.os = { clock = os.clock, date = os.date, difftime = os.difftime, time = os.time }
getmetatable("").__index = globals.string
-- Envoy sets this only once the top-level code has run.
globals.EnvoyTimestampResolution = { MILLISECOND = 0, MICROSECOND = 1 }

-- Of the functions that call back, only this has a frame large enough to overflow the native stack before Lua's.
function globals.string.gsub(...)
  local _, _, replacement = ...
  if type(replacement) == "function" or type(replacement) == "table" and getmetatable(replacement) ~= nil then
    return runtime.call_nested(gsub, ...)
  end
  return gsub(...)
end

-- Those of Envoy's objects and of files hold unchecked methods, and finalizers.
function globals.getmetatable(value)
  if type(value) == "table" or type(value) == "string" then
    return getmetatable(value)
  end
  return nil
end

if runtime.variables[1] then
  function globals.os.getenv(name)
    for _, allowed in ipairs(runtime.variables) do
      if name == allowed then
        return os.getenv(name)
      end
    end
    error("`allowedEnvVars` does not list '" .. tostring(name) .. "'", 2)
  end
end

-- `require("os")` is the same table even after the script has set the global to something else.
local libraries = copy(globals)

-- It runs once, so machine code for it would only take up memory.
jit.off(runtime.instrument, true)

local function compile(text, file)
  -- Only a text that compiles alone is sure to stay inside the function that is put around it.
  local chunk, message = load(text, "=" .. file, "t")
  if chunk then
    chunk, message = load(runtime.instrument(text), "=" .. file, "t")
  end
  return setfenv(chunk or error(message, 0), globals)(meter)
end

local function find_module(name)
  for _, candidate in ipairs({ name, name .. ".init" }) do
    if runtime.modules[candidate] then
      return compile(runtime.modules[candidate], candidate .. ".lua")
    end
  end
  for _, library in ipairs(runtime.libraries) do
    if name == library then
      return function()
        return libraries[name] or require(name)
      end
    end
  end
  if name == "json" and runtime.json then
    return compile(runtime.json, "json")
  elseif runtime.read_module then
    local text, path = runtime.read_module(name)
    return text and compile(text, path)
  end
end

local loaded, LOADING = {}, {}

function globals.require(name)
  if type(name) ~= "string" then
    error("bad argument #1 to 'require' (string expected, got " .. type(name) .. ")", 2)
  end
  name = gsub(name, "/", ".")
  if rawequal(loaded[name], LOADING) then
    error("loop or previous error loading module '" .. name .. "'", 2)
  elseif loaded[name] == nil then
    local chunk = find_module(name) or error("module '" .. name .. "' not found", 2)
    loaded[name] = LOADING
    local value = chunk(name)
    loaded[name] = value == nil or value
  end
  return loaded[name]
end

runtime.environment = globals

function runtime.load()
  compile(runtime.main, "main.lua")()
  meter.check()
end

-- A script under InsecureSyntax or Disabled, which has the real globals.

local runtime = ...

local LOAD_STEPS = 2e8

local function compile(text, file)
  local chunk, message = load(text, "=" .. file, "t")
  return chunk or error(message, 0)
end

-- After `package.preload`, and before the files of `package.path`.
table.insert(package.loaders, 2, function(name)
  name = string.gsub(name, "/", ".")
  for _, candidate in ipairs({ name, name .. ".init" }) do
    if runtime.modules[candidate] then
      return compile(runtime.modules[candidate], candidate .. ".lua")
    end
  end
end)
table.insert(package.loaders, function(name)
  return name == "json" and runtime.json and compile(runtime.json, "json") or nil
end)

for name, replacement in next, runtime.coroutine or {} do
  coroutine[name] = replacement
end

local function nothing() end
runtime.meter = { check = nothing, count_call = nothing, reset = nothing, restore = nothing, save = nothing }
runtime.environment = _G

-- Top-level code runs on Envoy's main thread, where an endless loop would freeze every team's config.
function runtime.load()
  local sethook, compiler_on = debug.sethook, jit.on
  local chunk = compile(runtime.main, "main.lua")
  local function stop()
    sethook(stop, "", 1)
    if debug.getinfo(2, "S").source ~= debug.getinfo(1, "S").source then
      error("the script was stopped, since it ran for too long", 2)
    end
  end
  jit.off()
  sethook(stop, "", LOAD_STEPS)
  local ok, message = pcall(chunk)
  sethook()
  compiler_on()
  return ok or error(message, 0)
end

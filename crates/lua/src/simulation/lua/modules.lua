-- Compiles a script's texts, and gives it `require`.

local sim = ...

-- By name, the ways to `compile` a text, and to `prepare` the globals for it. `sim.form` names the one in use.
sim.forms = {}

local function compile(text, file)
  local chunk, message = load(text, "=" .. file, "t")
  return chunk or sim.fail(message)
end

sim.forms.plain = { compile = compile, prepare = function() end }

local runtime, meter = {}, {}

meter[2] = function()
  local _, message = pcall(error, "too many turns", 3)
  sim.stop_handler(message)
end

sim.forms.metered = {
  compile = function(text, file)
    if not runtime.instrument then
      compile(sim.instrumenter, "simulation")(runtime)
    end
    return compile(runtime.instrument(text), file)(meter)
  end,
  prepare = function() meter[1] = sim.max_turns end,
}

local compiled = {}

function sim.chunk(file, environment)
  local key = sim.form .. " " .. file
  compiled[key] = compiled[key] or sim.forms[sim.form].compile(sim.texts[file], file)
  return setfenv(compiled[key], environment)
end

local function own_file(name)
  for _, file in ipairs({ name .. ".lua", name .. ".init.lua" }) do
    if sim.texts[file] and file ~= "main.lua" then
      return file
    end
  end
end

-- A mounted ConfigMap has no folders, so its modules keep their dots.
local function mounted_file(name)
  local nested = string.gsub(name, "%.", "/")
  for _, root in ipairs(sim.rules.allowed_paths) do
    for _, file in ipairs({ nested, nested .. "/init", name }) do
      local path = root .. "/" .. file .. ".lua"
      if sim.texts[path] then
        return path
      end
    end
  end
end

local function is_banned(name)
  for _, ban in ipairs(sim.bans) do
    if ban == name or ban == string.match(name, "^[^.]*") then
      return true
    end
  end
end

-- A script may ask for a module that is merely absent, and catch the error.
local function fail_to_find(name)
  local trap, message = sim.rules.allowed_paths[1] and "mounted module" or "module", "module '" .. name .. "' not found"
  local refuse = is_banned(name) and sim.refuse or sim.refuse_unless_caught
  refuse(trap, name, message)
end

local LOADING = {}

function sim.new_require(environment)
  -- `require("os")` is the same table even after the script has set the global to something else.
  local libraries, loaded = {}, {}
  for _, name in ipairs(sim.libraries) do
    libraries[name] = environment[name] or require(name)
  end

  local function find(name)
    local file = own_file(name)
    if not file and libraries[name] then
      return function() return libraries[name] end
    elseif not file and name == "json" then
      return sim.json
    end
    file = file or mounted_file(name)
    return sim.chunk(file or fail_to_find(name), environment)
  end

  return function(name)
    if type(name) ~= "string" then
      sim.fail("bad argument #1 to 'require' (string expected, got " .. type(name) .. ")")
    end
    name = string.gsub(name, "/", ".")
    if rawequal(loaded[name], LOADING) then
      sim.fail("loop or previous error loading module '" .. name .. "'")
    elseif loaded[name] == nil then
      local chunk = find(name)
      loaded[name] = LOADING
      local value = chunk(name)
      loaded[name] = value == nil or value
    end
    return loaded[name]
  end
end

-- The variables and files that the platform team grants. Files are copies in memory, so no write reaches a real one.
--
-- The proxy may have what this machine lacks. A check then gives the script a stand-in, and notes in `sim.lacking`
-- that the run proves nothing.

local sim = ...

local template, rules = sim.template, sim.rules

-- By path, what this instance of the script has made of a file: `{ text }`, or false if it removed it.
local changed

function sim.forget_writes()
  changed, sim.lacking = {}, nil
end

local concealed = {}

local function at_hand(values, name, stand_in)
  local value = values[name]
  if sim.is_check and not value then
    sim.lacking = sim.lacking or name
    return stand_in
  elseif sim.is_check and #value >= 4 and not concealed[name] then
    concealed[name] = true
    sim.conceal(value)
  end
  return value
end

if rules.allowed_env_vars[1] then
  function template.os.getenv(name)
    for _, allowed in ipairs(rules.allowed_env_vars) do
      if name == allowed then
        return at_hand(sim.grants.variables, name, "1")
      end
    end
    sim.refuse("variable", tostring(name), "`allowedEnvVars` does not list '" .. tostring(name) .. "'")
  end
end

if not rules.allowed_paths[1] then
  return
end

local function lies_in(path, roots)
  for _, root in ipairs(roots) do
    if path == root or string.sub(path, 1, #root + 1) == root .. "/" then
      return true
    end
  end
end

local function granted(given)
  local path = type(given) == "string" and string.gsub(given, "/+", "/") or ""
  if string.find(path, "%z") or string.find(path .. "/", "/%.%.?/")
    or not lies_in(path, rules.allowed_paths) or lies_in(path, sim.protected_paths) then
    sim.refuse("path", tostring(given), "`allowedPaths` does not grant '" .. tostring(given) .. "'")
  end
  return path
end

local function content(path)
  if changed[path] == nil then
    local text = at_hand(sim.grants.files, path, "{}")
    changed[path] = text and { text = text } or false
  end
  return changed[path]
end

local function missing(path)
  return nil, path .. ": No such file or directory", 2
end

local methods, states, prototype = {}, setmetatable({}, { __mode = "k" }), newproxy(true)
getmetatable(prototype).__index = methods

local function opened(file)
  local state = states[file] or sim.fail("bad argument #1 (FILE* expected, got " .. type(file) .. ")")
  return state.is_closed and sim.fail("attempt to use a closed file") or state
end

local PATTERNS = { a = "^(.*)()", l = "^([^\n]*)\n?()", L = "^([^\n]*\n?)()", n = "^%s*([-+]?[%d.]+[eE]?[-+]?%d*)()" }

local function read(state, format)
  local text, from = state.content.text, state.position + 1
  local kind = type(format) == "string" and string.match(format, "^%*?(.)")
  if from > #text and kind ~= "a" then
    return nil
  elseif type(format) == "number" then
    state.position = math.min(#text, state.position + format)
    return string.sub(text, from, state.position)
  end
  local value, after = string.match(text, PATTERNS[kind] or sim.fail("bad argument #1 to 'read' (invalid format)"), from)
  state.position = (after or from) - 1
  return kind == "n" and tonumber(value or "") or kind ~= "n" and value or nil
end

function methods:read(...)
  local state, values = opened(self), select("#", ...) > 0 and { ... } or { "l" }
  if not state.can_read then
    return nil, "Bad file descriptor", 9
  end
  for position, format in ipairs(values) do
    values[position] = read(state, format)
    if values[position] == nil then
      return unpack(values, 1, position)
    end
  end
  return unpack(values)
end

function methods:lines(...)
  local formats = { ... }
  return opened(self) and function() return methods.read(self, unpack(formats)) end
end

function methods:write(...)
  local state, values = opened(self), { ... }
  for position = 1, select("#", ...) do
    values[position] = sim.text(values[position])
      or sim.fail("bad argument #" .. position .. " to 'write' (string expected, got " .. type(values[position]) .. ")")
  end
  if not state.can_write then
    return nil, "Bad file descriptor", 9
  end
  local text, added = state.content.text, table.concat(values)
  local at = state.appends and #text or state.position
  state.content.text, state.position = string.sub(text, 1, at) .. added .. string.sub(text, at + #added + 1), at + #added
  return self
end

function methods:seek(whence, offset)
  local state = opened(self)
  local base = ({ set = 0, cur = state.position, ["end"] = #state.content.text })[whence or "cur"]
  state.position = math.max(0, (base or sim.fail("bad argument #1 to 'seek' (invalid option)")) + (offset or 0))
  return state.position
end

function methods:flush()
  return opened(self) and true
end

methods.setvbuf = methods.flush

function methods:close()
  opened(self).is_closed = true
  return true
end

local function open(path, mode)
  path, mode = granted(path), mode or "r"
  local kind, is_both = string.sub(mode, 1, 1), string.find(mode, "+", 1, true)
  if kind == "w" or kind == "a" and not (changed[path] or sim.grants.files[path] or is_both and sim.is_check) then
    changed[path] = { text = "" }
  elseif not content(path) then
    return missing(path)
  end
  local file = newproxy(prototype)
  states[file] = { content = changed[path], position = 0, appends = kind == "a",
    can_read = kind == "r" or is_both, can_write = kind ~= "r" or is_both }
  return file
end

template.io = { close = methods.close, open = open }

function template.io.lines(path, ...)
  local file, message = open(path)
  return methods.lines(file or sim.fail(message), ...)
end

function template.io.type(file)
  return states[file] and (states[file].is_closed and "closed file" or "file")
end

function template.os.rename(from, to)
  from, to = granted(from), granted(to)
  local moved = content(from)
  if not moved then
    return missing(from)
  end
  changed[from] = false
  changed[to] = moved
  return true
end

function template.os.remove(path)
  path = granted(path)
  if not content(path) then
    return missing(path)
  end
  changed[path] = false
  return true
end

-- Watches what a script compares, looks up and searches for, to suggest requests that take its other branches.
--
-- A run only notes what it sees. `sim.hints` makes hints of the notes afterwards, when no steps are counted.

local sim = ...

local find, lower, type = string.find, string.lower, type

local MAX_NOTES_AT_SITE, MAX_KEYS, MAX_TEXT = 48, 48, 16384
-- A run that needs more is ended, and made again without probes.
local MAX_PROBES = 20000

local outcomes, notes, noted_at, budget, is_novel, last_number, hints = {}, {}, {}, 0, false, nil, nil

local line

-- Records how things came out at a site.
function sim.outcome(site, outcome)
  local seen = outcomes[site] or {}
  is_novel = is_novel or not seen[outcome]
  outcomes[site], seen[outcome] = seen, true
end

-- By site and `a`, the values of `b` that have been noted in any run. Tables are new in each run, so all count as one.
local ever_noted = {}

local function is_new(site, a, b)
  a, b = type(a) ~= "table" and a == a and a, type(b) ~= "table" and b == b and b or false
  local at_site = ever_noted[site] or {}
  local seen = at_site[a] or {}
  local was_seen = seen[b]
  ever_noted[site], at_site[a], seen[b] = at_site, seen, true
  return not was_seen
end

-- `suggest(site, a, b, c)` is called if hints are wanted.
function sim.note(suggest, site, a, b, c)
  local count = noted_at[site] or 0
  if count < MAX_NOTES_AT_SITE then
    noted_at[site], notes[#notes + 1] = count + 1, { suggest, site, a, b, c }
  end
end

local outcome, note = sim.outcome, sim.note

local function is_watching()
  if sim.is_handling then
    budget = budget - 1
    if budget < 0 then
      sim.try_to_stop_handler("too many probes")
    end
    return budget >= 0
  end
end

function sim.hint(site, kind, old, new)
  old, new = tostring(old), tostring(new)
  local key = site .. kind .. old .. "\0" .. new
  if #old <= MAX_TEXT and #new <= MAX_TEXT and not hints[key] then
    hints[key], hints[#hints + 1] = true, { tostring(site), kind, old, new }
  end
end

local hint = sim.hint

-- The number nearest to `limit` that `passes` treats otherwise than `old`.
local function suggest_number(site, old, limit, passes, parsed)
  for _, new in ipairs({ limit, limit + 1, limit - 1 }) do
    if passes(new) ~= passes(old) then
      hint(site, "number", old, new)
      -- `old` may have been worked out from the number that was last read, as in `now - sent > 300`.
      if parsed and parsed ~= old and parsed ~= limit then
        hint(site, "estimate", parsed, math.floor(parsed + new - old))
        hint(site, "estimate", parsed, math.floor(parsed - new + old))
      end
      return
    end
  end
end

local probes = { held = {} }

-- Keeps a table that the script indexes without giving it a name.
function probes.hold(site, map)
  probes.held[site] = map
  return map
end

for name, compare in next, {
  eq = function(a, b) return a == b end,
  ne = function(a, b) return a ~= b end,
  lt = function(a, b) return a < b end,
  le = function(a, b) return a <= b end,
  gt = function(a, b) return a > b end,
  ge = function(a, b) return a >= b end,
} do
  local function suggest_left(site, a, b, parsed)
    if type(a) == "number" and type(b) == "number" then
      suggest_number(site, a, b, function(left) return compare(left, b) end, parsed)
    elseif type(a) == "string" and type(b) == "string" then
      hint(site, "replace", a, b)
    else
      sim.suggest_type(site, a, b)
    end
  end

  local function suggest_either(site, a, b, parsed)
    suggest_left(site, a, b, parsed)
    if type(a) == "number" and type(b) == "number" then
      suggest_number(site, b, a, function(right) return compare(a, right) end, parsed)
    elseif b ~= "" then
      suggest_left(site, b, a)
    end
  end

  probes[name] = function(site, a, b, is_literal)
    if not is_watching() then
      return compare(a, b)
    elseif a ~= nil and b ~= nil and (type(a) == "number" or not rawequal(a, b)) then
      note(is_literal and suggest_left or suggest_either, site, a, b, last_number)
    end
    local result = compare(a, b)
    -- One site in a helper may stand for many constants.
    outcome(site, not is_literal and type(a) == "string" and #a > 1 and a == b and a or result)
    return result
  end
end

local function suggest_keys(site, map, key)
  for position, other in ipairs(sim.sorted_keys(map)) do
    if position <= MAX_KEYS and type(other) == type(key) then
      hint(site, "replace", key, other)
    end
  end
end

-- Small numbers are positions in lists, and single characters are digits of some encoding.
local function may_be_input(key)
  return type(key) == "string" and #key > 1 or type(key) == "number" and key >= 100
end

function probes.get(site, map, key)
  if is_watching() and type(map) == "table" and (key == "/" or may_be_input(key)) then
    outcome(site, rawget(map, key) ~= nil and (type(key) == "number" or key))
    note(suggest_keys, site, map, key)
  end
  return key
end

local watchers = setmetatable({}, { __mode = "k" })

-- Calls `on_miss(name)` whenever the script reads a field that `map` lacks.
function sim.watch(map, on_miss)
  if getmetatable(map) == nil then
    local watcher = { __index = function(_, name)
      if type(name) == "string" and is_watching() then
        on_miss(name)
      end
    end }
    watchers[watcher] = true
    setmetatable(map, watcher)
  end
end

local function is_in_request(text)
  for _, entry in ipairs(sim.request.headers) do
    if find(lower(entry[2]), lower(text), 1, true) then
      return true
    end
  end
  return find(table.concat(sim.request.chunks), text, 1, true)
end

local function suggest_name(site, key, name)
  hint(site, "replace", key, name)
  for _, joint in ipairs({ "&", "; " }) do
    hint(site, "replace", key .. "=", name .. "=sample-" .. #name .. joint .. key .. "=")
  end
end

-- A table filled from the request, such as one of query parameters, shows which names the script wants there.
function probes.set(site, map, key)
  if is_watching() and type(map) == "table" and type(key) == "string" and is_in_request(key) then
    if outcomes[site] and outcomes[site][key] then
      outcome(site .. " set", key)
    end
    sim.watch(map, function(name)
      outcome(site, name)
      note(suggest_name, site, key, name)
    end)
  end
  return key
end

local function suggest_match(site, subject, pattern, is_plain)
  for _, example in ipairs(is_plain and { pattern } or sim.examples(pattern)) do
    if example ~= "" then
      hint(site, not is_plain and find(pattern, "^%^") and "replace" or "add", subject, example)
    end
  end
end

local function searching(name)
  local search = string[name]
  return function(...)
    local subject, pattern, _, is_plain = ...
    if type(subject) == "string" and type(pattern) == "string" and is_watching() then
      is_plain = name == "find" and is_plain
      local is_found = find(subject, pattern, 1, is_plain) ~= nil
      local site = line() .. pattern
      outcome(site, is_found)
      if not is_found then
        note(suggest_match, site, subject, pattern, is_plain)
      end
    end
    return search(...)
  end
end

local searches = { find = searching("find"), gmatch = searching("gmatch"), gsub = searching("gsub"), match = searching("match") }

local function suggest_digits(site, text)
  if text ~= "" then
    hint(site, "replace", text, 42 + #text)
  end
end

local function probed_tonumber(...)
  local number, text = tonumber(...), ...
  if type(text) == "string" and is_watching() then
    last_number = number or last_number
    outcome(line() .. " tonumber", number ~= nil)
    if not number then
      note(suggest_digits, "tonumber", text)
    end
  end
  return number
end

local function probed_getmetatable(value)
  local metatable = sim.template.getmetatable(value)
  return not watchers[metatable or false] and metatable or nil
end

function sim.use_probes(global, rewrite, current_line)
  line = current_line
  sim.forms.probed = {
    compile = function(text, file)
      return load(rewrite(text) or text, "=" .. file, "t") or sim.forms.plain.compile(text, file)
    end,
    prepare = function(environment)
      notes, noted_at, budget, is_novel, last_number = {}, {}, MAX_PROBES, false, nil
      probes.held = {}
      environment[global], environment.tonumber, environment.getmetatable = probes, probed_tonumber, probed_getmetatable
      for name, search in next, searches do
        environment.string[name] = search
      end
      sim.probe_json(environment)
    end,
  }
end

-- Whether the run saw something new, whether its fault says nothing of the script, and what it had a stand-in for.
function sim.sum_up()
  return is_novel, sim.is_cut_short or sim.form == "probed" and sim.is_misread(), sim.lacking
end

-- Each is `{ site, kind, old, new }`. Unless `all` are wanted, they are of what no earlier run has noted.
function sim.hints(all)
  hints = {}
  for _, entry in ipairs(notes) do
    if is_new(entry[2], entry[3], entry[4]) or all then
      entry[1](entry[2], entry[3], entry[4], entry[5])
    end
  end
  return hints
end

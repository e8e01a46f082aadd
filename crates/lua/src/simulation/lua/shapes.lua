-- Gives JSON the shape that the script reads it in.
--
-- A field that it misses is suggested as a string of digits, a marker. What it does with a marker shows which type
-- it wanted. Until that is right, a fault that comes of the type is the search's and not the script's.

local sim = ...

local find, hint, note, outcome = string.find, sim.hint, sim.note, sim.outcome
local load_json, json, string_metatable = sim.json, nil, getmetatable("")

local marker_of, is_marker, marker_count = {}, {}, 0
-- Of this run: the markers in what it decoded, whether that had any made-up field, and whether it misread one.
local markers, has_guesses, is_misread
-- Also of this run: the markers whose type it tested, and whether a made-up field was `null`.
local is_tested, has_null

local function marker(name)
  if not marker_of[name] then
    marker_count = marker_count + 1
    marker_of[name] = tostring(7000 + marker_count)
    is_marker[marker_of[name]] = true
  end
  return marker_of[name]
end

local function retype(site, text, as)
  hint(site .. text, "replace", '"' .. text .. '"', as)
end

local function suggest_tables(site, text)
  retype(site, text, "{}")
  retype(site, text, '["' .. text .. '"]')
end

local function suggest_types(site, text)
  suggest_tables(site, text)
  retype(site, text, text)
  retype(site, text, "true")
end

function sim.suggest_type(site, value, other)
  if is_marker[value] and (type(other) == "number" or type(other) == "boolean") then
    retype(site, value, other)
  end
end

local function with_fields(text, fields)
  json = json or load_json()
  local document = json.decode(text)
  for _, field in ipairs(fields) do
    local object = document
    for _, key in ipairs(field.path) do
      object = object[key]
    end
    object[field.name] = marker(field.name)
  end
  return json.encode(document)
end

local function suggest_fields(site, text, missed)
  for _, field in ipairs(missed) do
    hint(site, "replace", text, with_fields(text, { field }))
  end
  hint(site, "replace", text, with_fields(text, missed))
end

local function suggest_null(site, text)
  if not is_tested[text] and not sim.last_error then
    hint(site .. text, "null", '"' .. text .. '"', "null")
  end
end

local function watch(value, path, missed)
  if is_marker[value] then
    markers[#markers + 1] = value
  elseif type(value) == "table" then
    for _, key in ipairs(sim.sorted_keys(value)) do
      has_guesses = has_guesses or marker_of[key] ~= nil
      local deeper = { unpack(path) }
      deeper[#deeper + 1] = key
      watch(value[key], deeper, missed)
      if marker_of[key] then
        outcome("json " .. table.concat(deeper, "."), type(value[key]))
        has_null = has_null or type(value[key]) == "table" and tostring(value[key]) == "null"
        if is_marker[value[key]] then
          note(suggest_null, "null", value[key])
        end
      end
    end
    sim.watch(value, function(name)
      local place = table.concat(path, ".") .. "." .. name
      outcome("json " .. place, "missing")
      if not missed[place] and #missed < 32 then
        missed[place], missed[#missed + 1] = true, { path = path, name = name }
      end
    end)
  end
end

-- A string can be indexed without an error, so this is the only sign that a table was wanted.
local function watch_markers()
  local methods = string_metatable.__index
  if type(methods) == "table" then
    function string_metatable.__index(text, key)
      if is_marker[text] and methods[key] == nil then
        is_misread = true
        outcome("index " .. text, key)
        note(retype, "index", text, type(key) == "number" and '["' .. text .. '"]' or "{}")
      end
      return methods[key]
    end
  end
end

local function suggest_object(site, text)
  hint(site, "replace", text, "{}")
end

local function probed(decode)
  return function(text)
    if not sim.is_handling or type(text) ~= "string" then
      return decode(text)
    elseif not find(text, "^%s*[{[]") then
      note(suggest_object, "not json", text)
    end
    local document, missed = decode(text), {}
    watch(document, {}, missed)
    if not has_null then
      note(suggest_fields, "json", text, missed)
    end
    if markers[1] then
      watch_markers()
    end
    return document
  end
end

function sim.json()
  local module = load_json()
  module.decode = sim.form == "probed" and probed(module.decode) or module.decode
  return module
end

local function probed_type(...)
  if is_marker[... or false] then
    is_tested[...] = true
    note(suggest_types, "type", ...)
  end
  return type(...)
end

function sim.probe_json(environment)
  markers, has_guesses, is_misread, is_tested, has_null = {}, false, false, {}, false
  environment.type = probed_type
end

local function blames_a_type(message)
  for _, kind in ipairs({ "boolean", "number", "string", "table" }) do
    if find(message, "%(a " .. kind .. " value%)") or find(message, "got " .. kind) or find(message, "value %(" .. kind) then
      return true
    end
  end
  return find(message, "attempt to compare") and not find(message, "nil")
    or string[string.match(message, "attempt to call method '(%w+)'") or ""] ~= nil
end

function sim.is_misread()
  if has_guesses and not has_null and not is_misread and sim.last_error and blames_a_type(sim.last_error) then
    is_misread = true
    outcome("misread", sim.last_error)
    for _, text in ipairs(markers) do
      note(suggest_tables, sim.last_error, text)
    end
  end
  return is_misread
end

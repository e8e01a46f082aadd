-- The module `json`. Both directions throw on what they cannot convert.

local byte, char, find, format, gsub = string.byte, string.char, string.find, string.format, string.gsub
local match, sub, concat, sort, floor = string.match, string.sub, table.concat, table.sort, math.floor
local error, getmetatable, next, rawequal, setmetatable = error, getmetatable, next, rawequal, setmetatable
local tonumber, type = tonumber, type

local MAX_DEPTH = 200
local ARRAY = {}
local NULL = setmetatable({}, { __tostring = function() return "null" end })

local json = { null = NULL }

-- Marks a table as a list, which matters once it is empty.
function json.array(items)
  return setmetatable(items or {}, ARRAY)
end

local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escape(character)
  return ESCAPES[character] or format("\\u%04x", byte(character))
end

local function encode_number(number)
  if number ~= number or number == 1 / 0 or number == -1 / 0 then
    error("json.encode: JSON has no NaN and no infinity", 0)
  elseif number == floor(number) and number > -1e17 and number < 1e17 then
    return format("%.0f", number)
  end
  for digits = 15, 17 do
    local text = format("%." .. digits .. "g", number)
    if digits == 17 or tonumber(text) == number then
      return text
    end
  end
end

local encode

local function encode_table(value, depth)
  if depth > MAX_DEPTH then
    error("json.encode: a table holds itself, or is nested too deeply", 0)
  end
  local keys, items, count = {}, {}, 0
  for key in next, value do
    count = count + 1
    keys[#keys + 1] = type(key) == "string" and key or nil
  end
  if #keys == count and (count > 0 or getmetatable(value) ~= ARRAY) then
    sort(keys)
    for position = 1, count do
      items[position] = encode(keys[position]) .. ":" .. encode(value[keys[position]], depth + 1)
    end
    return "{" .. concat(items, ",") .. "}"
  end
  for position = 1, count do
    if value[position] == nil then
      error("json.encode: a table must be a list without gaps, or have only strings as keys", 0)
    end
    items[position] = encode(value[position], depth + 1)
  end
  return "[" .. concat(items, ",") .. "]"
end

function encode(value, depth)
  local kind = type(value)
  if value == nil or rawequal(value, NULL) then
    return "null"
  elseif kind == "boolean" then
    return value and "true" or "false"
  elseif kind == "string" then
    return '"' .. gsub(value, '[%c"\\]', escape) .. '"'
  elseif kind == "number" then
    return encode_number(value)
  elseif kind == "table" then
    return encode_table(value, depth)
  end
  error("json.encode: JSON has no " .. kind, 0)
end

function json.encode(value)
  return (encode(value, 1))
end

local function expected(what, position)
  error(format("json.decode: expected %s at byte %d", what, position), 0)
end

local function skip_space(text, position)
  return find(text, "[^ \t\r\n]", position) or #text + 1
end

local function utf8(code)
  if code < 0x80 then
    return char(code)
  end
  local tail, limit = "", 0x40
  repeat
    tail, code, limit = char(0x80 + code % 0x40) .. tail, floor(code / 0x40), limit / 2
  until code < limit
  return char(0x100 - 2 * limit + code) .. tail
end

local UNESCAPES = { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }

-- Each of these returns a value, and the position after it.
local function decode_escape(text, position)
  local simple = UNESCAPES[sub(text, position + 1, position + 1)]
  if simple then
    return simple, position + 2
  end
  local code = tonumber(match(text, "^\\u(%x%x%x%x)", position) or expected("an escape", position), 16)
  local low = code >= 0xD800 and code < 0xDC00 and match(text, "^\\u([dD][c-fC-F]%x%x)", position + 6)
  if low then
    return utf8(0x10000 + (code - 0xD800) * 0x400 + tonumber(low, 16) - 0xDC00), position + 12
  end
  return utf8(code >= 0xD800 and code < 0xE000 and 0xFFFD or code), position + 6
end

local function decode_string(text, position)
  local pieces, from = {}, position + 1
  while true do
    local stop = find(text, '[%z\1-\31"\\]', from) or #text + 1
    local found = sub(text, stop, stop)
    pieces[#pieces + 1] = sub(text, from, stop - 1)
    if found == '"' then
      return concat(pieces), stop + 1
    elseif found ~= "\\" then
      expected("the end of the string", stop)
    end
    pieces[#pieces + 1], from = decode_escape(text, stop)
  end
end

local function decode_number(text, position)
  local after = match(text, "^-?0()", position) or match(text, "^-?%d+()", position) or expected("a value", position)
  after = match(text, "^%.%d+()", after) or after
  after = match(text, "^[eE][+-]?%d+()", after) or after
  return tonumber(sub(text, position, after - 1)), after
end

local decode

local function decode_table(text, position, depth, closer)
  if depth > MAX_DEPTH then
    expected("less nesting", position)
  end
  local result, count = closer == "]" and setmetatable({}, ARRAY) or {}, 0
  position = skip_space(text, position + 1)
  if sub(text, position, position) == closer then
    return result, position + 1
  end
  repeat
    count = count + 1
    local key = count
    if closer == "}" then
      position = skip_space(text, position)
      key, position = decode_string(text, sub(text, position, position) == '"' and position or expected("a key", position))
      position = match(text, "^[ \t\r\n]*:()", position) or expected("`:`", position)
    end
    result[key], position = decode(text, position, depth + 1)
    local mark = sub(text, position, position)
    if mark ~= "," and mark ~= closer then
      expected("`,` or `" .. closer .. "`", position)
    end
    position = position + 1
  until mark == closer
  return result, position
end

local WORDS = { ["true"] = true, ["false"] = false, null = NULL }

-- Also skips the space on either side.
function decode(text, position, depth)
  position = skip_space(text, position)
  local first, value = sub(text, position, position), nil
  if first == '"' then
    value, position = decode_string(text, position)
  elseif first == "{" or first == "[" then
    value, position = decode_table(text, position, depth, first == "{" and "}" or "]")
  else
    local word = match(text, "^%l+", position)
    if word and WORDS[word] ~= nil then
      value, position = WORDS[word], position + #word
    else
      value, position = decode_number(text, position)
    end
  end
  return value, skip_space(text, position)
end

function json.decode(text)
  if type(text) ~= "string" then
    error("json.decode: expected a string, got " .. type(text), 0)
  end
  local value, position = decode(text, 1, 1)
  return position <= #text and expected("the end of the text", position) or value
end

return json

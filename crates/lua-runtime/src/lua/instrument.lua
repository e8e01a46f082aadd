-- Puts a counter wherever control can come round again: into each loop and function, and before each `goto`.
--
-- A debug hook would need no change to the text, but does not fire in compiled code, and a loop takes twice the
-- time without the compiler. No line is added, so errors keep their line numbers.

local runtime = ...

local concat, find, gsub, match, sub = table.concat, string.find, string.gsub, string.match, string.sub

local WORD = "^[%w_\128-\255]+"

-- LuaJIT skips a byte order mark and a `#!` line only at the very start of a chunk.
function runtime.plain(text)
  return (gsub(gsub(text, "^\239\187\191", ""), "^#[^\r\n]*", ""))
end

local function after_long_bracket(text, position)
  local level = match(text, "^%[(=*)%[", position)
  if level then
    local _, last = find(text, "]" .. level .. "]", position + #level + 2, true)
    return last + 1
  end
end

local function after_string(text, position, quote)
  repeat
    position = find(text, "[\\" .. quote .. "]", position + 1)
    local is_escape = sub(text, position, position) == "\\"
    position = is_escape and position + 1 or position
  until not is_escape
  return position + 1
end

-- `text` must compile. The result is a chunk that takes the meter, and returns the function that `text` stands for.
function runtime.instrument(text)
  text = runtime.plain(text)
  -- The script cannot name a variable whose name is not in its text.
  local meter = "meter_"
  for suffix = 1, #text do
    if not find(text, meter, 1, true) then
      break
    end
    meter = "meter_" .. suffix .. "_"
  end
  local count = gsub(" M[1]=M[1]-1 if M[1]<0 then M[2]() end ", "M", meter)

  local pieces, copied, position, in_parameters = { "local ", meter, "=... return function(...) " }, 0, 1, false
  local function insert_count(after)
    pieces[#pieces + 1] = sub(text, copied + 1, after)
    pieces[#pieces + 1] = count
    copied = after
  end
  while true do
    local start = find(text, "[%w_\128-\255\"'%[%)%-]", position)
    if not start then
      break
    end
    local token = match(text, WORD, start) or sub(text, start, start)
    position = start + #token
    if token == "do" or token == "repeat" or token == ")" and in_parameters then
      insert_count(position - 1)
      in_parameters = false
    elseif token == "goto" then
      insert_count(start - 1)
    elseif token == "function" then
      in_parameters = true
    elseif token == '"' or token == "'" then
      position = after_string(text, start, token)
    elseif token == "[" then
      position = after_long_bracket(text, start) or position
    elseif token == "-" and sub(text, position, position) == "-" then
      position = after_long_bracket(text, start + 2) or find(text, "[\r\n]", start) or #text + 1
    end
  end
  return concat(pieces) .. sub(text, copied + 1) .. "\nend"
end

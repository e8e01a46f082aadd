-- Makes up texts that a Lua pattern matches.

local sim = ...

local find, match, sub = string.find, string.match, string.sub

local USUAL = "bcdefghijklmnopqrstuvwxyz123456789"
local OTHERS = "ABCDEFa0GHIJKLMNOPQRSTUVWXYZ-_./:=,; +*&?@!#$%'\"()<>[]{}|~^`\\"

-- One character's worth of pattern, at `position`.
local function class_at(pattern, position)
  if sub(pattern, position, position) ~= "[" then
    return match(pattern, "^%%.", position) or sub(pattern, position, position)
  end
  local last = match(pattern, "^%[%^?%]?()", position)
  while last <= #pattern and sub(pattern, last, last) ~= "]" do
    last = last + (sub(pattern, last, last) == "%" and 2 or 1)
  end
  return sub(pattern, position, last)
end

-- Each starts further on in the alphabet, so that every capture can be told from the others.
local function member(class, offset)
  if #class == 1 and class ~= "." then
    return class
  end
  local from = offset % #USUAL + 1
  return match(sub(USUAL, from) .. USUAL, class) or match(OTHERS, class) or ""
end

local function example(pattern, optional_count)
  local pieces, position = {}, sub(pattern, 1, 1) == "^" and 2 or 1
  while position <= #pattern do
    local class = class_at(pattern, position)
    position = position + #class
    if class == "%b" then
      pieces[#pieces + 1], position = sub(pattern, position, position + 1), position + 2
    elseif class == "%f" then
      position = position + #class_at(pattern, position)
    elseif not (class == "(" or class == ")" or find(class, "^%%%d") or class == "$" and position > #pattern) then
      local suffix = match(pattern, "^[*+?-]", position)
      local count = not suffix and 1 or suffix == "+" and 3 or suffix == "?" and math.min(optional_count, 1) or optional_count
      -- Optional white space would only be trimmed from a header.
      for _ = 1, class == "%s" and (suffix and suffix ~= "+" and 0 or 1) or count do
        pieces[#pieces + 1] = member(class, #pieces)
      end
      position = position + (suffix and 1 or 0)
    end
  end
  return table.concat(pieces)
end

local known = {}

-- With all that is optional, and with none of it.
function sim.examples(pattern)
  if not known[pattern] then
    local ok, full = pcall(example, pattern, 3)
    known[pattern] = ok and { full, example(pattern, 0) } or {}
  end
  return known[pattern]
end

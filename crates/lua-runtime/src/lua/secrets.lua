-- Takes the values that came from Secrets out of all that a script logs or throws.

local runtime = ...

local concat, find, match, sub = table.concat, string.find, string.match, string.sub

local secrets

-- The top-level code has no context, so the first request comes before any use of a secret.
function runtime.learn_secrets(handle)
  if not secrets then
    local values, context = {}, handle:filterContext()
    for _, key in ipairs(runtime.secret_keys) do
      local value = match(context:get(key), "^%s*(.*%S)")
      if value then
        values[#values + 1] = value
        values[#values + 1] = match(handle:base64Escape(value), "[^=]*")
        -- What JSON and `%q` leave whole, such as the lines of a key.
        for piece in string.gmatch(value, '[^%c"\\]+') do
          values[#values + 1] = #piece >= 8 and piece ~= value and piece or nil
        end
      end
    end
    -- The longest first, since one may be a part of another.
    table.sort(values, function(a, b) return #a > #b end)
    secrets = values
  end
end

local function redact(text)
  if type(text) ~= "string" and type(text) ~= "number" then
    return text
  end
  text = text .. ""
  for _, secret in ipairs(secrets or {}) do
    local pieces, from = {}, 1
    repeat
      local first, last = find(text, secret, from, true)
      pieces[#pieces + 1] = sub(text, from, (first or 0) - 1)
      from = last and last + 1
    until not from
    text = concat(pieces, "[redacted]")
  end
  return text
end

local print = print

function runtime.environment.print(...)
  local values = { ... }
  for position = 1, select("#", ...) do
    values[position] = redact(tostring(values[position]))
  end
  print(unpack(values))
end

runtime.redact = redact

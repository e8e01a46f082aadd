function requests.target(h, settings)
  local target, query = fill(h, settings.target):gsub(' ', '%%20'), variables.query(h)
  if target:find('%?$') then
    target = target:sub(1, -2)
  elseif query ~= '' then
    target = target .. (target:find('?', 1, true) and '&' or '?') .. query
  end
  h:headers():replace(':path', target:find('^/') and target or '/' .. target)
end

-- The templates are filled while the request is still as the client sent it.
function requests.response(h, settings)
  local filled = {}
  for _, key in ipairs({'location', 'domain', 'path'}) do
    filled[key] = settings[key] and {fill(h, settings[key][1]), fill(h, settings[key][2])}
  end
  for index, header in ipairs(settings.headers or {}) do filled['header' .. index] = fill(h, header[2]) end
  for key, value in pairs(filled) do h:streamInfo():dynamicMetadata():set('portico.filled', key, value) end
end

local function restarted(text, pair)
  if text:sub(1, #pair[1]) == pair[1] then return pair[2] .. text:sub(#pair[1] + 1) end
end

local function edit(h, name, pattern, change)
  local values = all(h:headers(), name)
  h:headers():remove(name)
  for _, value in ipairs(values) do
    h:headers():add(name, (value:gsub(pattern, function(lead, old) return lead .. (change(old) or old) end)))
  end
end

function responses.response(h, settings)
  local filled = h:streamInfo():dynamicMetadata():get('portico.filled') or {}
  if filled.location then
    local change = function(url) return restarted(url, filled.location) end
    edit(h, 'location', '^(%s*)(.+)', change)
    edit(h, 'refresh', '([Uu][Rr][Ll]=)(.+)', change)
  end
  if filled.domain then
    local plain = function(domain) return (domain:lower():gsub('^%.', '')) end
    edit(h, 'set-cookie', '(;%s*[Dd][Oo][Mm][Aa][Ii][Nn]=)([^;]*)', function(domain)
      return plain(domain) == plain(filled.domain[1]) and domain:match('^%.?') .. filled.domain[2]:gsub('^%.', '') or nil
    end)
  end
  if filled.path then
    edit(h, 'set-cookie', '(;%s*[Pp][Aa][Tt][Hh]=)([^;]*)', function(path) return restarted(path, filled.path) end)
  end
  if tonumber(h:headers():get(':status')) >= 400 then return end
  for index, header in ipairs(settings.headers or {}) do
    local value = filled['header' .. index] or ''
    if not header[3] then h:headers():remove(header[1]) end
    if value ~= '' then h:headers():add(header[1], value) end
  end
end

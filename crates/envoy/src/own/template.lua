-- Envoy's objects die when a handler waits, so each is asked for anew.
local variables, requests, responses = {}, {}, {}

local function all(headers, name)
  local values = {}
  for index = 1, headers:getNumValues(name) do values[index] = headers:getAtIndex(name, index - 1) end
  return values
end

local function named(text, separator, name)
  for key, value in text:gmatch('([^' .. separator .. '= ]+)=([^' .. separator .. ']*)') do
    if key:lower() == name:lower() then return value end
  end
end

function variables.header(h, name) return h:requestHeaders():get(name) or '' end
function variables.cookie(h, name) return named(table.concat(all(h:requestHeaders(), 'cookie'), ';'), ';', name) end
function variables.host(h) return (variables.header(h, ':authority'):lower():gsub(':%d*$', '')) end
function variables.path(h) return variables.header(h, ':path'):match('^[^?]*') end
function variables.query(h) return variables.header(h, ':path'):match('%?(.*)') or '' end
function variables.query_mark(h) return variables.query(h) ~= '' and '?' or '' end
function variables.parameter(h, name) return named(variables.query(h), '&', name) end
function variables.extract(h, key) return (h:streamInfo():dynamicMetadata():get('portico.extracts') or {})[key] end

function variables.escaped_target(h)
  return (variables.header(h, ':path'):gsub('[^%w%-._~]', function(c) return ('%%%02X'):format(c:byte()) end))
end

function variables.address(h)
  return (h:streamInfo():downstreamRemoteAddress():gsub(':%d+$', ''):gsub('[%[%]]', ''))
end

function variables.tls(h, method)
  local connection = h:streamInfo():downstreamSslConnection()
  return connection and connection[method](connection)
end

local function fill(h, template)
  local parts = {}
  for index, part in ipairs(template or {}) do
    parts[index] = type(part) == 'string' and part or variables[part[1]](h, part[2]) or ''
  end
  return table.concat(parts)
end

-- These describe one message or one connection, and would corrupt another.
local framing = {
  ['connection'] = true, ['content-length'] = true, ['expect'] = true, ['keep-alive'] = true, ['te'] = true,
  ['transfer-encoding'] = true, ['upgrade'] = true,
}

-- The request's headers, for a call that has no body.
local function relayed(h, own)
  local headers = {}
  for name, value in pairs(h:requestHeaders()) do
    if not framing[name] and not name:find('^:') and not name:find('^x%-portico%-') then
      headers[name] = headers[name] or {}
      table.insert(headers[name], value)
    end
  end
  for _, header in ipairs(own or {}) do
    local value = fill(h, header[2])
    headers[header[1]] = value ~= '' and value or nil
  end
  return headers
end

local function call(h, cluster, headers, timeout_ms)
  return h:httpCall(cluster, headers, nil, {timeout_ms = timeout_ms, return_duplicate_headers = true, send_xff = false})
end

local function listed(value) return type(value) == 'table' and value or {value} end

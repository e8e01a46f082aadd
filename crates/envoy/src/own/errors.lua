-- A rewrite may have changed them by the time of the response.
function requests.errors(h)
  local original = h:streamInfo():dynamicMetadata()
  original:set('portico.original', 'target', variables.header(h, ':path'))
  original:set('portico.original', 'authority', variables.header(h, ':authority'))
end

function responses.errors(h, settings)
  local status, is_wanted = h:headers():get(':status'), false
  for _, wanted in ipairs(settings.statuses) do is_wanted = is_wanted or wanted == status end
  if settings.details then
    is_wanted = is_wanted and h:headers():get(settings.details) ~= 'via_upstream'
    h:headers():remove(settings.details)
  end
  if not is_wanted then return end

  local original = h:streamInfo():dynamicMetadata():get('portico.original') or {}
  local target = original.target or variables.header(h, ':path')
  -- Envoy loses a body that arrives during the call.
  h:body(true)
  local headers = relayed(h, settings.headers)
  headers[':method'], headers[':path'] = variables.header(h, ':method'), '/' .. (target:match('%?.*') or '')
  headers[':authority'] = original.authority or variables.header(h, ':authority')
  headers['x-code'], headers['x-original-uri'] = status, target
  local page, body = call(h, settings.cluster, headers, 10000)

  -- Those of the rule's own stay, such as its CORS headers.
  for _, name in ipairs({'content-encoding', 'content-range', 'content-type', 'etag', 'last-modified'}) do
    h:headers():remove(name)
  end
  for name, values in pairs(page) do
    if name == ':status' then
      h:headers():replace(name, values)
    elseif not framing[name] and not name:find('^x%-envoy%-') then
      h:headers():remove(name)
      for _, value in ipairs(listed(values)) do h:headers():add(name, value) end
    end
  end
  h:body(true):setBytes(body or '')
  h:headers():replace('content-length', #(body or ''))
end

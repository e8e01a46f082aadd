function requests.subrequest(h, settings)
  local waiver = settings.waiver
  if waiver and (h:streamInfo():dynamicMetadata():get(waiver[1]) or {})[waiver[2]] == waiver[3] then return end

  local headers = relayed(h, settings.headers)
  headers[':method'], headers[':authority'] = settings.method, fill(h, settings.authority)
  headers[':path'] = fill(h, settings.target):gsub('[%c ]', function(c) return ('%%%02X'):format(c:byte()) end)
  local answer = call(h, settings.cluster, headers, settings.timeout_ms)
  local status, cookies = answer[':status'], answer['set-cookie']

  if status == '401' and settings.sign_in then
    return {[':status'] = '302', location = fill(h, settings.sign_in), ['set-cookie'] = cookies}
  elseif status == '401' or status == '403' then
    local challenge = status == '401' and answer['www-authenticate'] or nil
    return {[':status'] = status, ['www-authenticate'] = challenge, ['set-cookie'] = settings.always_cookies and cookies or nil}
  elseif not status:find('^2') then
    return {[':status'] = '500'}
  end

  for _, name in ipairs(settings.copied or {}) do
    h:headers():remove(name)
    for _, value in ipairs(listed(answer[name])) do h:headers():add(name, value) end
  end
  if cookies then
    h:streamInfo():dynamicMetadata():set('portico.cookies', settings.cluster, table.concat(listed(cookies), '\n'))
  end
end

function responses.subrequest(h, settings)
  local cookies = (h:streamInfo():dynamicMetadata():get('portico.cookies') or {})[settings.cluster]
  if cookies and (settings.always_cookies or tonumber(h:headers():get(':status')) < 400) then
    for cookie in cookies:gmatch('[^\n]+') do h:headers():add('set-cookie', cookie) end
  end
end

-- A role returns the headers of a refusal. Envoy would let the request pass after an error.
function envoy_on_request(h)
  local settings = h:filterContext():get('settings')
  local is_done, refusal = pcall(requests[settings.role], h, settings)
  if not is_done then
    h:logErr(tostring(refusal))
    refusal = {[':status'] = '500'}
  end
  if refusal then h:respond(refusal) end
end

function envoy_on_response(h)
  local settings = h:filterContext():get('settings')
  if responses[settings.role] then responses[settings.role](h, settings) end
end

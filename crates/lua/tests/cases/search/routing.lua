local plans = { free = 1, gold = 2 }

function envoy_on_request(h)
  local headers = h:headers()
  local path, parameters = headers:get(":path"), {}
  for name, value in path:gmatch("[?&]([^=&]+)=([^&]*)") do
    parameters[name] = value
  end
  if path:sub(1, 7) == "/admin/" and parameters.debug == "on" and plans[headers:get("x-plan")] then
    h:logInfo("debugging")
  end
  if (tonumber(headers:get("content-length") or "") or 0) > 1e6 then
    h:respond({ [":status"] = "413" })
  end
end

function envoy_on_response(h)
  for name in pairs(h:headers()) do
    if name:find("^x%-internal%-") then
      h:logInfo(name)
    end
  end
  if tonumber(h:headers():get(":status")) >= 500 then
    h:logInfo("down")
  end
end

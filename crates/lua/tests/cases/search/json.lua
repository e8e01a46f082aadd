local json = require("json")

function envoy_on_request(h)
  local body = h:body()
  local ok, order = pcall(json.decode, body and body:getBytes(0, body:length()))
  if ok and type(order) == "table" and order.items then
    for _, item in ipairs(order.items) do
      if item.count and item.count > 10 then
        h:logInfo("bulk")
      end
    end
  end
  local reply = h:httpCall("stock", { [":method"] = "GET", [":path"] = "/", [":authority"] = "stock" }, nil, 100)
  if reply[":status"] == "200" and reply["x-stock"] == "low" then
    h:logInfo("low")
  end
end

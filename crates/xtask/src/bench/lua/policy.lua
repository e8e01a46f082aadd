-- A policy of the usual kind and size, for timing the check.
local json = require("json")

local PLANS = { free = 10, team = 100, enterprise = 1000 }
local PUBLIC_PATHS = { "^/healthz$", "^/assets/", "^/login" }
local INTERNAL_HEADERS = { "x-user", "x-plan", "x-quota" }

local function refuse(handle, status, reason)
  handle:stats():counter("refused"):inc()
  handle:logDebug("refused: " .. reason)
  handle:respond({ [":status"] = status, ["x-reason"] = reason })
end

local function is_public(path)
  for _, pattern in ipairs(PUBLIC_PATHS) do
    if path:find(pattern) then
      return true
    end
  end
  return false
end

local function cookies(header)
  local jar = {}
  for name, value in (header or ""):gmatch("([^=;%s]+)=([^;]*)") do
    jar[name] = value
  end
  return jar
end

local function token_of(headers)
  local authorization = headers:get("authorization")
  if authorization then
    return authorization:match("^Bearer%s+(%S+)$")
  end
  return cookies(headers:get("cookie")).session
end

local function decoded(text)
  local ok, value = pcall(json.decode, text)
  return ok and type(value) == "table" and value or nil
end

local function check_order(handle)
  local body = handle:body()
  if not body then
    refuse(handle, "400", "no order")
  end
  local order = decoded(body:getBytes(0, body:length()))
  if not order or type(order.items) ~= "table" then
    refuse(handle, "400", "not an order")
  end
  if #order.items > 50 then
    refuse(handle, "413", "too many items")
  end
end

function envoy_on_request(handle)
  local headers = handle:headers()
  for _, name in ipairs(INTERNAL_HEADERS) do
    headers:remove(name)
  end
  local path, method = headers:get(":path") or "", headers:get(":method")
  if method == "OPTIONS" or is_public(path) then
    return
  end

  local token = token_of(headers)
  if not token then
    refuse(handle, "401", "no token")
  end
  local claims = decoded(handle:base64Decode(token) or "")
  if not claims or type(claims.sub) ~= "string" then
    refuse(handle, "401", "bad token")
  end
  local plan = headers:get("x-wanted-plan") or "free"
  if not PLANS[plan] then
    refuse(handle, "402", "unknown plan")
  end
  headers:add("x-user", claims.sub)
  headers:add("x-plan", plan)
  headers:add("x-quota", PLANS[plan])
  handle:streamInfo():dynamicMetadata():set("shop", "started", handle:timestamp())

  if method == "POST" and path == "/orders" then
    check_order(handle)
  end
end

function envoy_on_response(handle)
  local headers = handle:headers()
  local shop = handle:streamInfo():dynamicMetadata():get("shop")
  if shop then
    headers:add("x-elapsed-ms", handle:timestamp() - shop.started)
  end
  if tonumber(headers:get(":status")) >= 500 then
    headers:replace("cache-control", "no-store")
  end
  headers:remove("server")
end

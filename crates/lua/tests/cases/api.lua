-- Holds for any request, given a cluster `up` and the filter context
-- {"a": null, "l": [1, null, "x"], "t": {"n": null, "b": false}, "e": ""}.

local function none(...) assert(select("#", ...) == 0) end
local function just_nil(...) assert(select("#", ...) == 1 and ... == nil) end
local function fails(text, ...)
  local ok, message = pcall(...)
  assert(not ok and message:find(text, 1, true), message or text)
end
local call = { [":method"] = "GET", [":path"] = "/", [":authority"] = "up" }

local function headers(h)
  local map = h:headers()
  assert(type(map) == "userdata" and map == h:headers() and map ~= h:requestHeaders())
  none(map:get(":absent"))
  none(map:remove("m"))
  map:add("m", "1")
  map:add("M", 2)
  assert(map:get("m") == "1,2" and map:getNumValues("m") == 2 and map:getAtIndex("m", "1") == "2")
  none(map:getAtIndex("m", 2))
  assert(map:get("host") == map:get(":authority"))
  fails("string expected, got no value", map.add, map, "m")
  fails("string expected, got boolean", map.add, map, "m", true)
  for _ in pairs(map) do fails("while iterating", map.remove, map, "m") end
  map:remove("m")
end

local function utilities(h)
  assert(h:base64Escape("a") == "YQ==" and h:base64Decode("YQ") == "a" and h:base64Decode("Y R==") == "a")
  just_nil(h:base64Decode("YQ="))
  just_nil(h:base64Decode("-_-_"))
  assert(#h:timestampString() == 13 and #h:timestampString(EnvoyTimestampResolution.MICROSECOND) == 16)
  fails("must be MILLISECOND", h.timestamp, h, EnvoyTimestampResolution.MICROSECOND)
  just_nil(h:importPublicKey("abc", 3):get())
  fails("invalid public key", h.verifySignature, h, "sha256", "k", "s", 1, "d", 1)
end

local function metadata(h)
  local context, info = h:filterContext(), h:streamInfo()
  just_nil(context:get("a"))
  none(context:get("missing"))
  assert(context:get("l")[3] == "x" and context:get("t").b == false and context:get("t") ~= context:get("t"))
  just_nil(info:dynamicTypedMetadata("a"))
  local dynamic = info:dynamicMetadata()
  none(dynamic:get("n"))
  dynamic:set("n", "k", { [5] = 1 })
  assert(dynamic:get("n").k[5] == 1)
  fails("only string keys", dynamic.set, dynamic, "n", "k", { 1, a = 2 })
  fails("unexpected type 'function'", dynamic.set, dynamic, "n", "k", none)
  local state = info:filterState()
  none(state:get("k"))
  state:set("k", "envoy.string", 5)
  assert(state:get("k") == "5")
  fails("object factory", state.set, state, "k", "nope", "v")
end

local function waiting(h)
  fails("boolean expected, got nil", h.body, h, nil)
  fails("must be >= 0", h.httpCall, h, "up", call, nil, -1)
  fails("must include", h.httpCall, h, "up", {}, nil, 100)
  fails("not valid key", h.httpCall, h, "up", call, nil, { timeout = 1 })
  fails("between 200-599", h.respond, h, {})
  none(h:httpCall("up", call, nil, 1000, true))
  local body = h:body(true)
  assert(body:setBytes("abc") == 3 and body:getBytes(1, 2) == "bc" and h:headers():get("content-length") == "3")
  fails("index/length", body.getBytes, body, 0, 4)
  local route, counter = h:route(), h:stats():counter("c")
  -- A call that finds no endpoint does not wait.
  if h:httpCall("up", call, nil, 1000)["x-envoy-upstream-service-time"] then
    fails("outside of proper scope", route.metadata, route)
  end
  fails("non-negative", counter.add, counter, -1)
end

local earlier
function envoy_on_request(h)
  earlier = h
  headers(h)
  utilities(h)
  metadata(h)
  waiting(h)
end

function envoy_on_response(h)
  fails("outside of proper scope", earlier.headers, earlier)
  assert(h:streamInfo():filterState():get("k") == "5" and h:requestHeaders():get(":path"))
end

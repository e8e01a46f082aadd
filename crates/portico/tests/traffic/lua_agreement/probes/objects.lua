-- How long objects live, and what all of them can do.

local function objects(handle)
  local info, stats = call(handle, "streamInfo"), call(handle, "stats")
  local tls, connection = call(info, "downstreamSslConnection"), call(handle, "connectionStreamInfo")
  local all = { handle, info, stats, connection }
  local function add(...)
    all[#all + 1] = call(...) or false
  end
  for name in ("headers requestHeaders metadata filterContext route virtualHost connection"):gmatch("%a+") do
    add(handle, name)
  end
  add(info, "dynamicMetadata")
  add(info, "filterState")
  add(info, "downstreamSslConnection")
  add(tls, "parsedSubjectPeerCertificate")
  add(connection, "dynamicMetadata")
  add(handle, "importPublicKey", "", 0)
  add(stats, "counter", "c")
  add(stats, "gauge", "g")
  add(stats, "histogram", "h")
  return all
end

function probes.logging(handle)
  local body = call(handle, "body", true)
  for _, object in ipairs({ body, unpack(objects(handle)) }) do
    for level in ("Trace Debug Info Warn Err Critical"):gmatch("%a+") do
      call(object, "log" .. level)
    end
    call(object, "logTrace", "text")
  end
  for level in ("Trace Debug Info Warn Err Critical"):gmatch("%a+") do
    call(handle, "log" .. level, 1)
  end
  misuse(handle, "logDebug", "text")
end

function probes.identity(handle)
  local first, second = objects(handle), objects(handle)
  for position, object in ipairs(first) do
    note(position .. " is the same: " .. tostring(rawequal(object, second[position])))
  end
end

function probes.death(handle)
  for _, wait in ipairs({
    function() call(handle, "httpCall", "silent", target(), nil, 0, true) end,
    function() call(handle, "httpCall", "down", target(), nil, 0) end,
    function() call(handle, "body") end,
    function() call(handle, "httpCall", "silent", target(), nil, 0) end,
  }) do
    local before, step = objects(handle), iterator(call(handle, "filterContext"))
    wait()
    for _, object in ipairs(before) do
      call(object, "logTrace", "alive?")
    end
    try("step", function() return step and step() and true end)
  end
end

local kept
function probes.kept_until_the_response(handle, phase)
  for _, object in ipairs(phase == "response" and kept or {}) do
    call(object, "logTrace", "alive?")
  end
  kept, phases = phase == "request" and objects(handle) or nil, "Both"
end

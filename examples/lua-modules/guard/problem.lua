local json = require("json")

local problem = {}

function problem.respond(handle, status, title)
  local headers = { [":status"] = tostring(status), ["content-type"] = "application/problem+json" }
  handle:respond(headers, json.encode({ title = title }))
end

return problem

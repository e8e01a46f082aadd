-- Lets a tenant in if its plan covers the path, and tells the backend the plan.

local plans = require("policy.plans")
local problem = require("problem")

function envoy_on_request(handle)
  local headers = handle:headers()
  local tenants = handle:filterContext():get("tenants") or {}
  local plan = tenants[headers:get("x-tenant-id") or ""]
  if not plan then
    problem.respond(handle, 403, "unknown tenant")
  elseif not plans.covers(plan, headers:get(":path")) then
    problem.respond(handle, 402, "not in the plan")
  else
    headers:replace("x-plan", plan)
  end
end

function envoy_on_response(handle)
  handle:headers():remove("x-internal-cost")
end

# Made by `portico lua bundle`. Edit the Lua files, not this.
apiVersion: v1
kind: ConfigMap
metadata:
  name: guard
data:
  main.lua: |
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
  policy.plans.lua: |
    local plans = {}

    -- The prefixes that each plan may use.
    local PREFIXES = {
      free = { "/orders" },
      gold = { "/orders", "/reports" },
    }

    function plans.covers(plan, path)
      for _, prefix in ipairs(PREFIXES[plan] or {}) do
        if path == prefix or path:find("^" .. prefix .. "[/?]") then
          return true
        end
      end
      return false
    end

    return plans
  problem.lua: |
    local json = require("json")

    local problem = {}

    function problem.respond(handle, status, title)
      local headers = { [":status"] = tostring(status), ["content-type"] = "application/problem+json" }
      handle:respond(headers, json.encode({ title = title }))
    end

    return problem

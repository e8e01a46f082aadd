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

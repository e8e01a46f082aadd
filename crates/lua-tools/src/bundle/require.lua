local function require(name)
  local dotted = string.gsub(name, "/", ".")
  local loader = bundled_modules[dotted] or bundled_modules[dotted .. ".init"]
  if not loader then
    error("module '" .. name .. "' not found", 2)
  elseif bundled_values[dotted] == loader then
    error("loop or previous error loading module '" .. name .. "'", 2)
  elseif bundled_values[dotted] == nil then
    -- While a module loads, its loader stands in for its value.
    bundled_values[dotted] = loader
    local value = loader(dotted)
    bundled_values[dotted] = value == nil or value
  end
  return bundled_values[dotted]
end

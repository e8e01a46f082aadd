-- Tells Envoy's classes apart by its registry, where their C++ names are the keys of their metatables.

local function envoy_classes()
  local classes = {}
  for key, metatable in next, debug.getregistry() do
    local class = type(key) == "string" and key:match("^N5Envoy.*Lua%d+(%w+)E$")
    if class then
      classes[class] = metatable
    end
  end
  return next, classes
end

local function class_of(object)
  for class, metatable in envoy_classes() do
    if rawequal(metatable, debug.getmetatable(object)) then
      return class
    end
  end
end

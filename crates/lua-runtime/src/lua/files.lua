-- The files that `allowedPaths` grants, and the modules among them.

local runtime = ...

local ffi = require("ffi")
local find, gsub, match, sub = string.find, string.gsub, string.match, string.sub

ffi.cdef("char *realpath(const char *path, char *resolved);")
local buffer = ffi.new("char[4097]")

-- With its links followed. A file that does not exist yet is judged by its folder.
local function resolve(path)
  if ffi.C.realpath(path, buffer) ~= nil then
    return ffi.string(buffer)
  end
  local folder, name = match(path, "^(.+)(/[^/]*)$")
  return folder and resolve(folder) .. name or path
end

local function lies_in(path, roots)
  for _, root in ipairs(roots) do
    root = resolve(root)
    if path == root or sub(path, 1, #root + 1) == root .. "/" then
      return true
    end
  end
end

local function is_granted(path)
  if type(path) == "string" and sub(path, 1, 1) == "/" and not find(path, "%z") and not find(path .. "/", "/%.%.?/") then
    path = resolve(path)
    return lies_in(path, runtime.paths) and not lies_in(path, runtime.protected_paths)
  end
end

local function granted(path)
  return is_granted(path) and path or error("`allowedPaths` does not grant '" .. tostring(path) .. "'", 0)
end

-- A file's methods are looked up in its metatable, where a script could find and replace the finalizer.
local file_type, methods = getmetatable(io.stdout), {}
for name, method in next, file_type do
  methods[name] = sub(name, 1, 2) ~= "__" and method or nil
end
file_type.__index = methods

local globals = runtime.environment
globals.io = {
  type = io.type,
  close = function(file) return methods.close(file or false) end,
  lines = function(path, ...) return io.lines(granted(path), ...) end,
  open = function(path, mode) return io.open(granted(path), mode) end,
}

function globals.os.remove(path)
  return os.remove(granted(path))
end

function globals.os.rename(from, to)
  return os.rename(granted(from), granted(to))
end

-- A mounted ConfigMap has no folders, so its modules keep their dots.
function runtime.read_module(name)
  local nested = gsub(name, "%.", "/")
  for _, root in ipairs(runtime.paths) do
    for _, file in ipairs({ nested, nested .. "/init", name }) do
      local path = root .. "/" .. file .. ".lua"
      local opened = is_granted(path) and io.open(path, "rb")
      if opened then
        local text = opened:read("*a")
        opened:close()
        return text, path
      end
    end
  end
end

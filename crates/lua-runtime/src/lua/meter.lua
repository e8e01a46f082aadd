-- Stops a handler that does not end. An instrumented script counts `meter[1]` down, and then calls `meter[2]`.
--
-- Once spent, the meter throws at every count, so `pcall` buys nothing.

local runtime = ...

local error, require, tonumber = error, require, tonumber

local SLICE = 2000
-- More steps than the sandbox allows. The clock is for loops whose every turn is slow.
local MAX_SLICES, MAX_SECONDS = 15000, 0.5

local meter = { SLICE }
local slices, seconds, calls, last_look = 0, 0, 0, nil

-- The worker's own CPU time, which does not depend on how busy the machine is.
local function cpu_time()
  local ffi = require("ffi")
  ffi.cdef("int clock_gettime(int clock, long *time);")
  local clock, time, read = ffi.os == "OSX" and 16 or 3, ffi.new("long[2]"), ffi.C.clock_gettime
  function cpu_time()
    read(clock, time)
    return tonumber(time[0]) + tonumber(time[1]) / 1e9
  end
  return cpu_time()
end

function meter.check()
  if slices > MAX_SLICES or seconds > MAX_SECONDS then
    error("the script was stopped, since it ran for too long", 0)
  end
end

meter[2] = function()
  meter.check()
  local now = cpu_time()
  slices, seconds, last_look = slices + 1, seconds + now - (last_look or now), now
  meter.check()
  meter[1] = SLICE
end

function meter.reset()
  meter[1], slices, seconds, calls, last_look = SLICE, 0, 0, 0, nil
end

function meter.count_call()
  calls = calls + 1
  if calls > runtime.max_calls then
    slices = MAX_SLICES + 1
    meter[1] = -1
    error("the script was stopped, since it made more than " .. runtime.max_calls .. " calls", 0)
  end
end

-- Other requests use the meter while this one waits.
function meter.save()
  return meter[1], slices, seconds, calls
end

function meter.restore(...)
  meter[1], slices, seconds, calls = ...
  last_look = nil
end

runtime.meter = meter

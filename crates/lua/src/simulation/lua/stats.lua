-- Counters, gauges and histograms. Their state has the `name` under which `sim.stats` keeps their value.

local sim = ...

local scope, counter, gauge = sim.behaviours["stats scope"], sim.behaviours.counter, sim.behaviours.gauge

local units = { ms = true, milliseconds = true, microseconds = true, nanoseconds = true, bytes = true,
  unspecified = true }

local function non_negative(amount, what)
  if amount < 0 then
    sim.fail(what .. " must be non-negative")
  end
  return amount
end

local function value(self)
  return sim.stats[self.name] or 0
end

local function change(self, amount)
  sim.stats[self.name] = value(self) + amount
end

function scope:counter(name)
  return sim.wrap("counter", { name = "counter " .. name })
end

function scope:gauge(name)
  return sim.wrap("gauge", { name = "gauge " .. name })
end

function scope:histogram(_name, unit)
  if unit and not units[unit] then
    sim.fail("invalid histogram unit '" .. unit
      .. "', expected 'ms', 'milliseconds', 'microseconds', 'nanoseconds', 'bytes', or 'unspecified'")
  end
  return sim.wrap("histogram", {})
end

counter.value = value

function counter:inc()
  change(self, 1)
end

function counter:add(amount)
  change(self, non_negative(amount, "counter add amount"))
end

gauge.inc = counter.inc

-- Envoy's gauges are unsigned.
function gauge:value()
  return value(self) % 2 ^ 64
end

function gauge:dec()
  change(self, -1)
end

function gauge:add(amount)
  change(self, non_negative(amount, "gauge add amount"))
end

function gauge:sub(amount)
  change(self, -non_negative(amount, "gauge sub amount"))
end

function gauge:set(amount)
  sim.stats[self.name] = non_negative(amount, "gauge set value")
end

function sim.behaviours.histogram:recordValue(amount)
  non_negative(amount, "histogram value")
end

-- The handle's methods that have nothing to do with the message: time, base64 and signatures.

local sim = ...

local handle = sim.behaviours.handle

local MILLISECOND, MICROSECOND = 0, 1

local function resolution_of(text)
  return (text or "") == "" and MILLISECOND or sim.unsigned(text)
end

function handle:timestamp(resolution)
  if resolution_of(resolution) ~= MILLISECOND then
    sim.fail("timestamp format must be MILLISECOND.")
  end
  return math.floor(sim.now() * 1e3)
end

function handle:timestampString(resolution)
  resolution = resolution_of(resolution)
  if resolution ~= MILLISECOND and resolution ~= MICROSECOND then
    sim.fail("timestamp format must be MILLISECOND or MICROSECOND.")
  end
  return string.format("%.0f", sim.now() * (resolution == MICROSECOND and 1e6 or 1e3))
end

function handle:base64Escape(bytes)
  return sim.encode_base64(bytes)
end

function handle:base64Decode(text)
  return sim.decode_base64(text)
end

-- Envoy would read whatever memory follows the text. Under Strict, Portico's runtime throws this.
local function check_length(method, text, length)
  text, length = sim.text(text), sim.text(length) and tonumber(length)
  if text and length and not (length >= 0 and length <= #text) then
    sim.fail("`" .. method .. "` is given a length that its string does not have")
  end
end

function sim.preconditions.handle:importPublicKey(der, length)
  check_length("importPublicKey", der, length)
end

-- Until the handler waits, Envoy gives the first key again, whatever it is asked to import. It knows a key by
-- the bytes before its first NUL, so of two keys of one kind the earlier stands for both.
function handle:importPublicKey(der, length)
  local key, name = string.sub(der, 1, length), nil
  if self.key_turn ~= self.turn and sim.is_public_key(key) then
    name, self.keys = sim.c_string(der), self.keys or {}
    self.keys[name] = self.keys[name] or key
  end
  self.key_turn = self.turn
  return sim.child(self, "key", "public key", { name = name })
end

sim.behaviours["public key"].get = function(self)
  return self.name
end

function sim.preconditions.handle:verifySignature(hash, name, signature, signature_length, data, data_length)
  check_length("verifySignature", signature, signature_length)
  check_length("verifySignature", data, data_length)
  if sim.text(hash) and sim.text(name) and not (self.keys and self.keys[sim.c_string(name)]) then
    sim.fail("invalid public key")
  end
end

function handle:verifySignature(hash, name, signature, signature_length, data, data_length)
  signature, data = string.sub(signature, 1, signature_length), string.sub(data, 1, data_length)
  local fault = sim.signature_fault(hash, self.keys[name], signature, data)
  return not fault, fault
end

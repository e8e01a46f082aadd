-- The handle's methods that have nothing to do with the message: time, base64 and signatures.

local sim = ...

local handle = sim.behaviours.handle

function handle:timestamp(resolution)
  if resolution and resolution ~= "" and resolution ~= "0" then
    sim.fail("timestamp format must be MILLISECOND.")
  end
  return math.floor(sim.now() * 1e3)
end

function handle:timestampString(resolution)
  if resolution and resolution ~= "" and resolution ~= "0" and resolution ~= "1" then
    sim.fail("timestamp format must be MILLISECOND or MICROSECOND.")
  end
  return string.format("%.0f", sim.now() * (resolution == "1" and 1e6 or 1e3))
end

function handle:base64Escape(bytes)
  return sim.encode_base64(bytes)
end

function handle:base64Decode(text)
  return sim.decode_base64(text)
end

local KEY = "imported key"
local hashes = { sha1 = true, sha224 = true, sha256 = true, sha384 = true, sha512 = true }

-- Whatever starts like a DER sequence and is as long as the shortest real key passes for one.
function handle:importPublicKey(der)
  return sim.wrap("public key", { key = #der >= 44 and string.byte(der) == 0x30 and KEY or nil })
end

sim.behaviours["public key"].get = function(self)
  return self.key
end

-- No made-up request is signed, and pretending so would hand the script claims that no signer would make.
function handle:verifySignature(hash, key)
  if key ~= KEY then
    sim.fail("invalid public key")
  elseif not hashes[string.lower(hash)] then
    return false, hash .. " is not supported."
  end
  return false, "Failed to verify digest. Error code: 0"
end

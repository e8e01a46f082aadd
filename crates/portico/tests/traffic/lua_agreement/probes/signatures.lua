-- Public keys, and their signatures of the word "signed", made with OpenSSL. All are in base64.

local SIGNERS = {
  { -- RSA
    key = [[
      MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAvr9y92+Y/pk4WylXWoIn3wMAEpc//1SmDHhr1zvIgr1UEmbfJxuDkZlR
      O6wuXgiiVlwhCUXl4fwHqrdtZBpPGnj3xuJPhJxn1lj+8W1dR1yA7AD1FtbwgRAK+S3iSG/ibaQO0nFhe/ji4FHPnAfWx45BWrB9
      xS4h5byT0k6hjtBYeBrK5nKEG5v2EwNDIEr+oo87T9dfUIsUiw1J3B/SClvsMcT4kNP8e4bwApbD1hgNEQXPf0IQk/oRZU2rFWk9
      zHeT5gxMpk2ACS+NifrsDicC1TO/jTHiC77JATMDEJJMCAp55ICYmaby15iyFOg+eX/WRSiObC71+irr2azZbwIDAQAB]],
    sha1 = [[
      jFG6pztzH7fkk96ZAN9zBU6vwBV1sJqM9dMKKVrOx+Ox01cvgpc3de1r1RP3Fj17Aj6LfcZuH78TeM27v4sBG/U/I40atttIiJuH
      MTw6ZlYyW9zS2tIZEWb6XQC80NeY6DP/i1v0jcjPoIo1+lkETblLbD+jnxz9EUCB/iuKjroN7zF3DV6YtY4rPqbEhWZAOv9LD37L
      433ZgZGn6o1lviwbg1m8qcWeEqUcdbvBOg80SmnDgZFRRdCGWgfioWpi/X4hw7nz7mSzfAHaV7KsubRwUsC4rkIum1ySsIsNTvek
      BoUKrypFujxMiCySXJOL1sIvf1fyGx3cT0bmr9BgRA==]],
    sha256 = [[
      GLoOiCWYt7Lw7laUhOxq/05wpjNcIZT4iSxKETnSgXbKuGkSHZKrToGffGYE6YASx6hXM09KsBlgAUxagdr/4KaIDmS/ZKGXS5MK
      3nredGVnGoVaPZuO9ZrrCUVUgGFhFvvFzly5F5HeHsjOpflAvB6uuGDRiu9shvQ0QOwTuTQ90RUOz3kXJIPU6xHed0uLGajPMVvh
      bt4b9nXo22YbOxqdEym7jO+zAKRVmrsSCJO5O2I+o1tM+2Uxj+vSmY3md7JhqazAxhtxBnfpkd3R6f0qQZy8Dkndsza5rCHOaLp/
      JUoqWvptat8teopM/DJpYFQvzdxr45sjIoy6bpDPHg==]],
    sha384 = [[
      Ogy4PegmYLw8hKwQGiqye9Slxx07W+ZRVHaVh7sp7KStxhdde80VKqVsI2Kx4XHz168VoG3NjYVas82MHxzF8HbAnA10+vtw5OXh
      b12y3dH4yeLclR5WxhMlxQlVQgyqRktlZsVR1GJw2JbxXY6dxdQGBw4lfnaTK7OSzHPkNlKcRCa8/croi7B32KjKb1l3sKwvLF2B
      6Rqjk2hXWxxxp64Zls8ovSWIAgsvIug2xZVdl2biUEW5f9XW88xWlNfLtHbjqhGmbe3cV85TB4D9nBFyH3HJcNO3eVMGC+ocg+kt
      XtbxI/CQekGjqzUJEgsYH04NQkk48h76t5I07eruGA==]],
    sha512 = [[
      GTu3QP/xVzD5UyXTKE2YYRUGfCSXYi/im5Qh+PQtZZa8kU9LRU0K2TX3R4NfWA2qrEp9dX/hozdma9+uWnYmuID57Z3johtchdX1
      c61XvmFOuC6nJruATNxEwgDZw4nBUumZUtUKgFyftFuDkRlhvdlq06j+YL1jMDWcqLP+co1gP0ILWcNxN/X+GkCRXAABUR5U2HwZ
      k6ANZ39BxBYyZhFhDUDJQuZgpBFYh1ENtmWilmm6MZUskadvFP5Gnrh+g3+inA6IyuNwFlWHEDqlLNDIxQsIW5Uase7Cs5C0lIw7
      KiYGg44GSUZhH8PkMUqQX2oFLP9C1rGTZ4/KrY5n1Q==]],
  },
  { -- P-256
    key = [[
      MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE1Qz9vUxbuh8c5XqYm70MXFyhFnV+sHRSP1S72sVEiXHRYDpG9ezUhnzUlgWT5STC
      3j8Hio0La2U6q/3xQfOQYA==]],
    sha256 = "MEUCICowUHK7In80HXtmJhpe2VpzDJGyN206ac086Pz9uAqCAiEAz99tB5Y7lfiq7PxF+XbhevQVf+2oZ1V/sz0L9zOwo34=",
    sha512 = "MEYCIQCEiJwR2b7Dg37IwN7Z4qA71nPEeGEGJTMi84GeasLMpAIhAKxRT1hzo20qTA0zELjElG41Hb4wna72p+T7YYeSeRqt",
  },
  { -- P-384
    key = [[
      MHYwEAYHKoZIzj0CAQYFK4EEACIDYgAELqdGHwtY+bJGOCviG+YdYisfEGByEclECKgoXiMB7KAdfEb0RhCXHXTEGrMDonGy28KT
      obHevs7dTndJRBFFQb3ZkrWIt1+chfC1ugv1yX/47EK0AFRTXZ3/Xx18g4PK]],
    sha384 = [[
      MGUCMQDkb54AqT5Ybufg6gV3Le73gJJnNljjrAlAF1BQ/n4aC7p6gMzWDf9P/3Ygn+n+84oCMD+bCgD6Q5HR6fseJuKico5mvKed
      QNp8czUw5LouspHNzOwpq2HLTVtnRlw4+TIIBg==]],
  },
  { -- P-521
    key = [[
      MIGbMBAGByqGSM49AgEGBSuBBAAjA4GGAAQBMIY2caMKi+eUP6qSZWp3qDAJPU/nQ6Tq+AKF3hyyYpeEchWUETgFFOzbg/6XBRUf
      yGifaBgYdkmCpS+UbTQAhk4AZt/KHu5gnTOYihnFrt1yr/dRI9GvNqocIJ8jPKHrB/3cho9BJz9zg3jArqZGise2kVIN9T3me+J1
      tlGhBgn77Kc=]],
    sha224 = [[
      MIGIAkIBwLs0Clwz5t+PkcEhSZ2FnQGGKWeO0B0XjqP74xKfmou84TBrEZv77v6UkKoDPwfsxYrJxwJOWYmJuDcZkC7KSD8CQgC7
      BTKB4MdW8O5E3fU0x6WP83Axe+hKvfUlTVGlM9gNqiuKc1TgnGAJk1IaBhhUVoyEWLRELdHQn6rkGthcCV8mtg==]],
    sha512 = [[
      MIGIAkIBrVVH7zdt2MQPcyyAmT8mqi1LawYvgcC4NVnXpEAGJdmblcjFh+OBRGrzdE8gXvljsbMBgMpimjqzVPjGzujD2IsCQgF3
      pF6eaq54VcNELyYRbQaiDR/kmlLmtxTOz+oEtdRxcs00Jf1oQOho6UuLdL/byeJoIq7N4LlE7cQV4/braRS3Gg==]],
  },
  { -- Ed25519
    key = "MCowBQYDK2VwAyEAAHeylRTR4FTXei1X/SZdKU1nFHJtMPR4DeUSinChXeA=",
  },
}

-- Envoy gives the same key until the handler has waited.
local function import(handle, der, length)
  call(handle, "httpCall", "silent", target(), nil, 0)
  return call(call(handle, "importPublicKey", der, length or #der), "get")
end

function probes.signatures(handle)
  for _, signer in ipairs(SIGNERS) do
    local key = import(handle, handle:base64Decode(signer.key))
    for _, hash in ipairs({ "sha1", "sha224", "sha256", "sha384", "sha512", "SHA256", "md5" }) do
      local signature = handle:base64Decode(signer[hash:lower()] or "")
      call(handle, "verifySignature", hash, key, signature, #signature, "signed, and more", 6)
      call(handle, "verifySignature", hash, key, signature, #signature, "forged", 6)
    end
  end
end

function probes.bad_keys(handle)
  local der, other = handle:base64Decode(SIGNERS[1].key), handle:base64Decode(SIGNERS[2].key)
  misuse(handle, "importPublicKey", der, #der)
  for _, bad in ipairs({ "", der:sub(1, -2), der:sub(25), other:sub(27), other:sub(1, -9) .. "offcurve" }) do
    import(handle, bad)
  end
  call(handle, "verifySignature", "sha256", import(handle, der .. "more", #der), "", 0, "", 0)
  call(call(handle, "importPublicKey", other, #other), "get")
  call(handle, "verifySignature", "sha256", other, "", 0, "", 0)
  misuse(handle, "verifySignature", "sha256", der, "", 0, "", 0)
end

# Both run the `portico` on your PATH. See docs/lua-tools.md.
- id: portico-lua-check
  name: portico lua check
  description: Gives the verdict on the changed Lua, in files and in manifests.
  entry: portico lua check
  language: system
  files: \.(lua|ya?ml|json)$
  # In one run, a policy meets its ConfigMap, and a program is checked once.
  require_serial: true
- id: portico-lua-test
  name: portico lua test
  description: Runs all cases in the sandbox when Lua or its cases change.
  entry: portico lua test .
  language: system
  files: \.(lua|test\.ya?ml)$
  pass_filenames: false

# Tells selene, the Lua linter, which globals a script has in Envoy, whose Lua is LuaJIT.
base: lua51
globals:
  # What LuaJIT adds to Lua 5.1.
  bit:
    any: true
  jit:
    any: true

  # A script defines either or both of these, and Envoy calls them.
  envoy_on_request:
    property: full-write
  envoy_on_response:
    property: full-write

  # Functions of files that `readLua` puts before a script. They are locals of the joined script, but selene sees one file.
  decodeBase64: # internal/xds/encode/access/base64.lua
    args: [{ type: string }]
  isExempt: # internal/xds/encode/access/exempt-paths.lua
    args: [{ type: table }, { type: table }, { type: any }]
  isScriptRequest: # internal/ir/script-request.lua
    args: [{ type: table }]
  readKeySet: # internal/xds/encode/access/jwks-reader.lua
    args: [{ type: string }]

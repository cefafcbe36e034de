// Lua source that sets up the script environment of a server in a new state. Its arguments are named in its
// first two lines, and it returns the table of globals.
#pragma once

#include <string_view>

namespace matchbench {

constexpr std::string_view luaPrelude = R"lua(
local call, pcallCommand, sha1hex, throwUnsupported, cjson = ...
local keys, arguments, version, versionNumber, isValkey, hasOsClock = select(6, ...)
local error, type, setmetatable = error, type, setmetatable
local nativeRawset, nativeLoadstring, nativePcall = rawset, loadstring, pcall
local concat, byte, find = table.concat, string.byte, string.find

local readonlyProxies = {}
local function rejectWrite() error("Attempt to modify a readonly table", 2) end
local function makeReadonly(content)
  local proxy = setmetatable({}, {__index = content, __newindex = rejectWrite, __metatable = false})
  readonlyProxies[proxy] = true
  return proxy
end

local function loadText(text, name)
  if type(text) == "string" and byte(text) == 27 then return nil, "bytecode cannot be loaded" end
  return nativeLoadstring(text, name)
end

-- In Redis, pcall returns the "err" member of an error table instead of the table.
local function unwrapErrorTable(succeeded, first, ...)
  if not succeeded and type(first) == "table" and type(first.err) == "string" then return false, first.err end
  return succeeded, first, ...
end

local function makeReplyTable(member, text)
  if type(text) ~= "string" then return {err = "ERR wrong number or type of arguments"} end
  return {[member] = text}
end

local redis = {
  call = call, pcall = pcallCommand, sha1hex = sha1hex,
  status_reply = function(text) return makeReplyTable("ok", text) end,
  error_reply = function(text)
    if type(text) == "string" then
      text = text:gsub("^%-", "")
      if not find(text, " ", 1, true) then text = "ERR " .. text end
    end
    return makeReplyTable("err", text)
  end,
  log = function() end, set_repl = function() end, debug = function() end,
  breakpoint = function() return false end, replicate_commands = function() return true end,
  setresp = function(version) if version ~= 2 then throwUnsupported("RESP3") end end,
  acl_check_cmd = function() throwUnsupported("redis.acl_check_cmd") end,
  LOG_DEBUG = 0, LOG_VERBOSE = 1, LOG_NOTICE = 2, LOG_WARNING = 3,
  REPL_NONE = 0, REPL_AOF = 1, REPL_SLAVE = 2, REPL_REPLICA = 2, REPL_ALL = 3,
  REDIS_VERSION = version, REDIS_VERSION_NUM = versionNumber,
}
if isValkey then
  redis.SERVER_NAME, redis.VALKEY_VERSION, redis.VALKEY_VERSION_NUM = "valkey", version, versionNumber
  redis.REDIS_VERSION, redis.REDIS_VERSION_NUM = "7.2.4", 0x070204
end

local globals = {
  KEYS = keys, ARGV = arguments, redis = makeReadonly(redis), cjson = makeReadonly(cjson), loadstring = loadText,
  string = makeReadonly(string), table = makeReadonly(table), math = makeReadonly(math),
  coroutine = makeReadonly(coroutine),
  pcall = function(...) return unwrapErrorTable(nativePcall(...)) end,
  rawset = function(target, ...)
    if readonlyProxies[target] then rejectWrite() end
    return nativeRawset(target, ...)
  end,
  load = function(reader, name)
    local chunks = {}
    for chunk in reader do
      if chunk == "" then break end
      chunks[#chunks + 1] = chunk
    end
    return loadText(concat(chunks), name)
  end,
}
for name in ("_VERSION assert collectgarbage error gcinfo getmetatable ipairs next pairs rawequal rawget "
    .. "select setmetatable tonumber tostring type unpack xpcall"):gmatch("%S+") do
  globals[name] = _G[name]
end
globals.server = isValkey and globals.redis or nil
globals.os = hasOsClock and makeReadonly({clock = function() throwUnsupported("os.clock") end}) or nil
globals._G = makeReadonly(globals)
setmetatable(globals, {__index = function(_, name)
  if name == "struct" or name == "bit" or name == "cmsgpack" then throwUnsupported("The library " .. name) end
  error("Script attempted to access nonexistent global variable '" .. globals.tostring(name) .. "'", 2)
end})
return globals._G
)lua";

} // namespace matchbench

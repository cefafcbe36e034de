#include "core/redis/server/script_guard.h"

#include "core/redis/lua/syntax.h"

namespace matchbench {
namespace {

// The script is a separate chunk with the server's own chunk name and error handler, so its line numbers,
// scope and error texts are those of a direct EVAL_RO. The guard reads the script's tables only with rawget
// or inside xpcall. The server's pcall would not do: it indexes the error value after the protected call.
constexpr std::string_view guardScript = R"lua(
local type, next, xpcall, rawget, rawset, gsub = type, next, xpcall, rawget, rawset, string.gsub
local source = table.remove(ARGV)
local digest = table.remove(ARGV)
local scriptLabel = redis.SERVER_NAME and ' script: on ' or ' script: ' .. digest .. ', on '

local function getText(container, name)
  local succeeded, value = xpcall(function() return container[name] end, function() end)
  return succeeded and (type(value) == 'string' or type(value) == 'number') and value .. '' or nil
end

local chunk, syntaxError = loadstring(source, '@user_script')
if not chunk then return {err = 'ERR Error compiling script (new function): ' .. syntaxError} end
local succeeded, result = xpcall(chunk, rawget(_G, '__redis__err__handler') or function(e) return e end)
if not succeeded then
  if type(result) ~= 'table' then result = {err = 'ERR ' .. tostring(result)} end
  local message = getText(result, 'err') or 'ERR unknown error'
  local chunkName, line = getText(result, 'source'), getText(result, 'line')
  if chunkName and line then message = message .. scriptLabel .. chunkName .. ':' .. line .. '.' end
  return {err = (gsub(message, '[\r\n]', ' '))}
end

local pending, pendingCount, visited = {{result}}, 1, {}
local function enqueue(container)
  if not visited[container] then
    visited[container] = true
    pendingCount = pendingCount + 1
    pending[pendingCount] = container
  end
end
while pendingCount > 0 do
  local container = pending[pendingCount]
  pendingCount = pendingCount - 1
  if type(rawget(container, 'err')) == 'string' then
    rawset(container, 'source', false)
    rawset(container, 'line', false)
    rawset(container, 'ignore_error_stats_update', false)
  end
  for key, value in next, container do
    if type(key) == 'table' then enqueue(key) end
    if type(value) == 'table' then enqueue(value) end
  end
end
return result
)lua";

} // namespace

std::vector<std::string> makeGuardedEvalCommand(const ScriptRequest& request) {
    const std::string_view source = stripShebang(request.script);
    const std::string shebang = request.script.substr(0, request.script.size() - source.size());
    // A script that ends inside its shebang line has no code, and the server rejects it.
    std::vector<std::string> command{"EVAL_RO", source.empty() ? shebang : shebang + std::string(guardScript),
                                     std::to_string(request.keys.size())};
    command.insert(command.end(), request.keys.begin(), request.keys.end());
    command.insert(command.end(), request.arguments.begin(), request.arguments.end());
    command.push_back(request.computeSha1());
    command.emplace_back(source);
    return command;
}

} // namespace matchbench

// ext_authz takes only 200 for consent, and cannot turn a 401 into a sign-in, so a script asks the server.
import type { ForwardAuth } from "../../../ir/checkpoint.ts";
import { IS_SCRIPT_REQUEST } from "../../../ir/script-request.ts";
import type { Extension } from "../common.ts";
import { luaFilter } from "../lua.ts";
import { CLIENT_HEADER, CONSUMED_HEADER } from "./checks.ts";

/** The filter's name, and that of the metadata in which it records consent. */
export const FORWARD_AUTH = "postern.forward_auth";

const SCRIPT = `${IS_SCRIPT_REQUEST}
local function joined(value) return type(value) == "table" and table.concat(value, ",") or value end

function envoy_on_request(handle)
  local context, headers = handle:filterContext(), handle:headers()
  local server, signIn, identity = context:get("server"), context:get("signIn"), context:get("identity")
  local method, host, path = headers:get(":method"), headers:get(":authority"), headers:get(":path")
  local scheme, client = headers:get("x-forwarded-proto"), headers:get("${CLIENT_HEADER}")
  local url = scheme .. "://" .. host .. path

  local question = {}
  for name, value in pairs(headers) do
    if name:sub(1, 1) ~= ":" and not name:find("^x%-postern%-") and not name:find("^x%-envoy%-") then
      question[name] = question[name] or {}
      table.insert(question[name], value)
    end
  end
  for name in (headers:get("${CONSUMED_HEADER}") or ""):gmatch("[^,]+") do question[name] = nil end
  for name, value in pairs({
    [":method"] = "GET", [":authority"] = server.host, [":path"] = server.path,
    ["x-forwarded-method"] = method, ["x-forwarded-host"] = host, ["x-forwarded-uri"] = path,
    ["x-forwarded-for"] = client, ["x-real-ip"] = client,
    ["x-original-method"] = method, ["x-original-uri"] = path, ["x-original-url"] = url, ["x-auth-request-redirect"] = url,
  }) do question[name] = value end
  question["content-length"] = nil

  local options = {timeout_ms = 10000, return_duplicate_headers = true, send_xff = false}
  local answer, body = handle:httpCall(server.backend, question, nil, options)
  local status, cookies = answer[":status"], answer["set-cookie"]
  if status:sub(1, 1) == "2" then
    for _, name in ipairs(identity) do
      if answer[name] then handle:headers():replace(name, joined(answer[name])) else handle:headers():remove(name) end
    end
    local metadata = handle:streamInfo():dynamicMetadata()
    metadata:set("${FORWARD_AUTH}", "status", status)
    if cookies then metadata:set("${FORWARD_AUTH}", "cookies", cookies) end
  elseif status == "401" and signIn and not isScriptRequest(handle:headers()) then
    local escaped = url:gsub("[^%w._~-]", function(char) return string.format("%%%02X", char:byte()) end)
    local location = signIn .. (signIn:find("?", 1, true) and "&" or "?") .. "rd=" .. escaped
    handle:respond({[":status"] = "302", location = location, ["set-cookie"] = cookies}, nil)
  else
    local refusal = {[":status"] = status}
    for _, name in ipairs({"content-type", "content-encoding", "location", "retry-after", "set-cookie", "www-authenticate"}) do refusal[name] = answer[name] end
    handle:respond(refusal, body)
  end
end
`;

export function forwardAuthFilter({ server, signInUrl, identityHeaders }: ForwardAuth): Extension {
  const context = { server: { ...server }, identity: [...identityHeaders], ...(signInUrl && { signIn: signInUrl }) };
  return luaFilter(FORWARD_AUTH, SCRIPT, context);
}

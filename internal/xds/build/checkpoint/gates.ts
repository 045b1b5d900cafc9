// The first and the last filter of a checkpoint. Between them, the identity headers hold only what a filter has put there.
import type { Checkpoint } from "../../../ir/checkpoint.ts";
import type { Extension } from "../common.ts";
import { TO_REMOVE } from "../http/auth-server.ts";
import { luaFilter } from "../lua.ts";
import { CLIENT_HEADER, REWRITTEN_HEADER, SCHEME_HEADER } from "./checks.ts";
import { FORWARD_AUTH } from "./forward-auth.ts";

const SCRIPT = `
local function admit(handle, cookies)
  local answer, absent = {[":status"] = "200", ["set-cookie"] = cookies}, {}
  for _, name in ipairs(handle:filterContext():get("identity")) do
    local value = handle:headers():get(name)
    if value and value ~= "" then answer[name] = value else table.insert(absent, name) end
  end
  answer["${TO_REMOVE}"] = table.concat(absent, ",")
  handle:respond(answer, nil)
end

-- Two dots beside an escape or a semicolon could lead a backend out of the prefix. So could dots that are escaped twice, or in overlong UTF-8.
local function staysWithin(rest)
  local hidesDots = rest:find("%%25[25]*2[eE]") or rest:find("%%[25]*[cC][01]") or rest:find("%%[25]*[uU]")
  return not hidesDots and not (rest:find("..", 1, true) and rest:find("[%%;]"))
end

local function isExempt(path, prefixes, rewritten)
  for _, prefix in ipairs(prefixes) do
    local rest = path:sub(#prefix + 1)
    local isKept = not rewritten or #prefix > tonumber(rewritten)
    if isKept and path:sub(1, #prefix) == prefix and (rest == "" or rest:find("^/") and staysWithin(rest)) then return true end
  end
end

function envoy_on_request(handle)
  local context, headers = handle:filterContext(), handle:headers()
  if not context:get("exempt") then
    local asked = handle:streamInfo():dynamicMetadata():get("${FORWARD_AUTH}")
    -- Envoy goes on after a script that fails, so silence from forward auth is not consent.
    if asked or not context:get("asks") then admit(handle, asked and asked.cookies) end
    return
  end
  -- A load balancer may name one IPv4 client in either form.
  headers:replace("${CLIENT_HEADER}", (headers:get("${CLIENT_HEADER}"):gsub("^::ffff:(%d+%.)", "%1")))
  local path = headers:get(":path"):match("^[^?]*")
  local isOpen = isExempt(path, context:get("exempt"), headers:get("${REWRITTEN_HEADER}"))
  for _, own in ipairs(context:get("loginPaths")) do isOpen = isOpen and path ~= own end
  for _, name in ipairs(context:get("identity")) do
    -- These two carry credentials as well, which the filters must see.
    if isOpen or (name ~= "authorization" and name ~= "cookie") then headers:remove(name) end
  end
  if isOpen then
    admit(handle)
  elseif headers:get("${SCHEME_HEADER}") == "http" then
    handle:respond({[":status"] = "403", ["content-type"] = "text/plain"}, "This needs credentials, so it is served only over HTTPS.")
  end
end
`;

/** Removes any identity that the client claims, lets exempt paths through, and refuses plain HTTP if it is told to. */
export function entrance({
  identityHeaders,
  exemptPaths,
  oidc,
}: Pick<Checkpoint, "identityHeaders" | "exemptPaths" | "oidc">): Extension {
  const loginPaths = oidc ? [oidc.callbackPath, oidc.logoutPath] : [];
  return luaFilter("postern.entrance", SCRIPT, {
    identity: [...identityHeaders],
    exempt: [...exemptPaths],
    loginPaths,
  });
}

/** Answers 500. */
export const REFUSAL = luaFilter(
  "postern.refusal",
  `function envoy_on_request(handle) handle:respond({[":status"] = "500"}, nil) end`,
);

/** Answers 200, with the identity headers to set and those to remove. */
export function exit(identityHeaders: readonly string[], asks: boolean): Extension {
  return luaFilter("postern.exit", SCRIPT, { identity: [...identityHeaders], asks });
}

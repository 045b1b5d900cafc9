// Envoy parses a list of credentials anew for each filter that has it. So a long list is in a checkpoint of its own, a
// credential store, which the checkpoints of all the policies that name the Secret ask. What differs between those
// policies travels with each request.
import type { Checkpoint } from "../../../ir/checkpoint.ts";
import { type Extension, literal } from "../common.ts";
import { anyOf } from "../http/matches.ts";
import { luaFilter } from "../lua.ts";
import { CLIENT_HEADER } from "./checks.ts";
import { apiKeyFilter, basicAuthFilter } from "./credentials.ts";
import { askListener } from "./internal-listener.ts";

/** The policy's WWW-Authenticate, and the names of its headers for the key and the identity. */
const CHALLENGE_HEADER = "x-postern-challenge";
const KEY_IN_HEADER = "x-postern-key-in";
const IDENTITY_IN_HEADER = "x-postern-identity-in";

/** Where the store's own filter reads the key, and writes the identity. */
const KEY_HEADER = "x-postern-key";
const IDENTITY_HEADER = "x-postern-identity";

const STORE = "postern.store";

const BEFORE = `
function envoy_on_request(handle)
  local headers = handle:headers()
  local name, challenge = headers:get("${KEY_IN_HEADER}"), headers:get("${CHALLENGE_HEADER}")
  if name then headers:replace("${KEY_HEADER}", headers:get(name) or "") end
  if challenge then handle:streamInfo():dynamicMetadata():set("${STORE}", "challenge", challenge) end
end

function envoy_on_response(handle)
  local headers, request = handle:headers(), handle:streamInfo():dynamicMetadata():get("${STORE}")
  if request and headers:get(":status") == "401" then headers:replace("www-authenticate", request.challenge) end
end
`;

const AFTER = `
function envoy_on_request(handle)
  local answer, name = {[":status"] = "200"}, handle:headers():get("${IDENTITY_IN_HEADER}")
  if name then answer[name] = handle:headers():get("${IDENTITY_HEADER}") end
  handle:respond(answer, nil)
end
`;

export function storeFilters({ basicAuth, apiKeys }: Checkpoint): Extension[] {
  return [
    luaFilter(STORE, BEFORE),
    ...(basicAuth ? [basicAuthFilter({ ...basicAuth, identityHeader: IDENTITY_HEADER })] : []),
    ...(apiKeys ? [apiKeyFilter({ ...apiKeys, header: KEY_HEADER, identityHeader: IDENTITY_HEADER })] : []),
    luaFilter(`${STORE}_exit`, AFTER),
  ];
}

/** The filters that check a policy's passwords and API keys: by themselves, or by asking a store. */
export function credentialFilters({ basicAuth, apiKeys, stores }: Checkpoint): Extension[] {
  const filters: Extension[] = [];
  if (basicAuth) {
    const settings = { [CHALLENGE_HEADER]: `Basic realm="${basicAuth.realm.replaceAll("\\", "\\\\")}"` };
    filters.push(
      stores?.basicAuth
        ? askStore("postern.basic_auth", stores.basicAuth, "authorization", settings, basicAuth.identityHeader)
        : basicAuthFilter(basicAuth),
    );
  }
  if (apiKeys) {
    const { header, identityHeader } = apiKeys;
    filters.push(
      stores?.apiKeys
        ? askStore("postern.api_keys", stores.apiKeys, header, { [KEY_IN_HEADER]: header }, identityHeader)
        : apiKeyFilter(apiKeys),
    );
  }
  return filters;
}

function askStore(
  name: string,
  store: string,
  credentialHeader: string,
  settings: Readonly<Record<string, string>>,
  identityHeader: string | undefined,
): Extension {
  const added = { ...settings, ...(identityHeader && { [IDENTITY_IN_HEADER]: identityHeader }) };
  return askListener(name, {
    cluster: store,
    sent: anyOf([CLIENT_HEADER, credentialHeader]),
    added: Object.entries(added).map(([key, value]) => ({ key, value: literal(value) })),
    identityHeader,
  });
}

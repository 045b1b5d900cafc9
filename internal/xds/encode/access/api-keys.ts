// Encodes the access rule `apiKeys` as Envoy's api_key_auth filter. If the list of keys is long, that filter is in a
// credential store, and the policy's access listener asks the store.
//
// An *access listener* is the internal listener for a TrafficPolicy's rules that are not inline. Routes call it by
// ext_authz. A *credential store* is an internal listener that holds one long list of users or keys, for all the
// policies that name its Secret.
import { ApiKeyAuthSchema } from "../../../../api/envoy/envoy/extensions/filters/http/api_key_auth/v3/api_key_auth_pb.ts";
import type { ApiKeys } from "../../../ir/access-rules.ts";
import { type Extension, extension } from "../common.ts";
import { askStore, KEY_HEADER, KEY_IN_HEADER } from "./credential-store.ts";
import type { AccessRuleEncoder } from "./rule-encoder.ts";
import { recordUser, USER_HEADER } from "./verified-user.ts";

const FILTER_NAME = "postern.api_keys";

export const API_KEYS: AccessRuleEncoder<"apiKeys"> = {
  filters(rule, { stores }) {
    const store = stores?.apiKeys;
    if (!store) return [apiKeyFilter(rule), recordUser(FILTER_NAME, rule.identityHeader)];
    const { header, identityHeader } = rule;
    const settings = { [KEY_IN_HEADER]: header };
    return [askStore(FILTER_NAME, { store, credentialHeader: header, settings, identityHeader })];
  },
  canBeInline: (_, { stores }) => !stores?.apiKeys,
  // Policies differ in their header names, so the shared store uses fixed ones, and its scripts map between them.
  storeFilter: (rule) => apiKeyFilter({ ...rule, header: KEY_HEADER, identityHeader: USER_HEADER }),
};

function apiKeyFilter({ keys, header, identityHeader = USER_HEADER }: ApiKeys): Extension {
  // `keys` is in the format of the user's Secret, with one "client:key" on each line. A key may have colons, and a
  // client's name has none.
  const credentials = keys.split("\n").map((line) => {
    const colon = line.indexOf(":");
    return { client: line.slice(0, colon), key: line.slice(colon + 1) };
  });
  return extension(FILTER_NAME, ApiKeyAuthSchema, {
    credentials,
    keySources: [{ header }],
    forwarding: { header: identityHeader },
  });
}

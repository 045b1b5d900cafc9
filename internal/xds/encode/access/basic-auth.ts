// Encodes the access rule `basicAuth` as Envoy's basic_auth filter. If the list of users is long, that filter is in a
// credential store, and the policy's access listener asks the store.
//
// An *access listener* is the internal listener for a TrafficPolicy's rules that are not inline. Routes call it by
// ext_authz. A *credential store* is an internal listener that holds one long list of users or keys, for all the
// policies that name its Secret.
import { BasicAuthSchema } from "../../../../api/envoy/envoy/extensions/filters/http/basic_auth/v3/basic_auth_pb.ts";
import type { BasicAuth } from "../../../ir/access-rules.ts";
import { type Extension, extension, inline } from "../common.ts";
import { askStore, CHALLENGE_HEADER, IDENTITY_HEADER } from "./credential-store.ts";
import type { AccessRuleEncoder } from "./rule-encoder.ts";

const FILTER_NAME = "postern.basic_auth";

export const BASIC_AUTH: AccessRuleEncoder<"basicAuth"> = {
  filters(rule, { stores }) {
    const store = stores?.basicAuth;
    if (!store) return [basicAuthFilter(rule)];
    const { realm, identityHeader } = rule;
    // Policies differ in their realm, so the shared store is told which WWW-Authenticate to put on its 401.
    const settings = { [CHALLENGE_HEADER]: `Basic realm="${realm.replaceAll("\\", "\\\\")}"` };
    return [askStore(FILTER_NAME, { store, credentialHeader: "authorization", settings, identityHeader })];
  },
  canBeInline: (_, { stores }) => !stores?.basicAuth,
  // The shared store writes the user's name to a fixed header, and its last script copies that to the policy's own.
  storeFilter: (rule) => basicAuthFilter({ ...rule, identityHeader: IDENTITY_HEADER }),
};

function basicAuthFilter({ users, realm, identityHeader }: BasicAuth): Extension {
  return extension(FILTER_NAME, BasicAuthSchema, {
    users: inline(users),
    realm,
    forwardUsernameHeader: identityHeader,
  });
}

// Encodes the access rule `basicAuth` as Envoy's basic_auth filter. If the list of users is long, that filter is in a
// credential store, and the policy's access listener asks the store. If some hash is of a kind that Envoy cannot check,
// a script asks the policy service instead.
//
// An *access listener* is the internal listener for a TrafficPolicy's rules that are not inline. Routes call it by
// ext_authz. A *credential store* is an internal listener that holds one long list of users or keys, for all the
// policies that name its Secret.
import { BasicAuthSchema } from "../../../../api/envoy/envoy/extensions/filters/http/basic_auth/v3/basic_auth_pb.ts";
import type { BasicAuth } from "../../../ir/access-rules.ts";
import { type Extension, extension, inline } from "../common.ts";
import { askStore, CHALLENGE_HEADER } from "./credential-store.ts";
import { POLICY_SERVICE_BACKEND } from "../../../ir/policy-service.ts";
import { luaFilter, readLua } from "../lua.ts";
import { type AccessRuleEncoder, BASE64_LUA, CONSENT_LUA } from "./rule-encoder.ts";
import { recordUser, USER_HEADER, USER_LUA } from "./verified-user.ts";

const FILTER_NAME = "postern.basic_auth";

export const BASIC_AUTH: AccessRuleEncoder<"basicAuth"> = {
  filters(rule, { stores, owner, serviceToken = "" }) {
    if (rule.needsService) return [serviceFilter(rule, owner.namespace, serviceToken)];
    const store = stores?.basicAuth;
    if (!store) return [basicAuthFilter(rule), recordUser(FILTER_NAME, rule.identityHeader)];
    const { identityHeader } = rule;
    // Policies differ in their realm, so the shared store is told which WWW-Authenticate to put on its 401.
    const settings = { [CHALLENGE_HEADER]: challengeOf(rule) };
    return [askStore(FILTER_NAME, { store, credentialHeader: "authorization", settings, identityHeader })];
  },
  canBeInline: ({ needsService }, { stores }) => !needsService && !stores?.basicAuth,
  needsConsent: ({ needsService }) => !!needsService,
  // The shared store writes the user's name to a fixed header, and its last script copies that to the policy's own.
  storeFilter: (rule) => basicAuthFilter({ ...rule, identityHeader: USER_HEADER }),
};

function basicAuthFilter({ users, realm, identityHeader = USER_HEADER }: BasicAuth): Extension {
  return extension(FILTER_NAME, BasicAuthSchema, {
    users: inline(users),
    realm,
    forwardUsernameHeader: identityHeader,
  });
}

function challengeOf({ realm }: BasicAuth): string {
  return `Basic realm="${realm.replaceAll("\\", "\\\\")}"`;
}

const PASSWORD_SCRIPT = readLua(CONSENT_LUA, USER_LUA, BASE64_LUA, new URL("passwords.lua", import.meta.url));

/** The service keeps no users. The script finds the user's hash, and sends that with the password. */
function serviceFilter(rule: BasicAuth, namespace: string, serviceToken: string): Extension {
  return luaFilter(FILTER_NAME, PASSWORD_SCRIPT, {
    hashes: `\n${rule.users}\n`,
    challenge: challengeOf(rule),
    ...(rule.identityHeader && { identity: rule.identityHeader }),
    service: POLICY_SERVICE_BACKEND,
    namespace,
    serviceToken,
  });
}

// What the xDS encoder must know about one kind of access rule. Each kind implements `AccessRuleEncoder`, and rules.ts
// lists them all.
//
// An *access listener* is the internal listener for a TrafficPolicy's rules that are not inline. Routes call it by
// ext_authz. A *credential store* is an internal listener that holds one long list of users or keys, for all the
// policies that name its Secret.
import type { AccessListener } from "../../../ir/access.ts";
import type { AccessRuleKind, AccessRuleTypes } from "../../../ir/access-rules.ts";
import type { Extension } from "../common.ts";

/** Defines `recordConsent`, for the scripts of rules with `needsConsent`. */
export const CONSENT_LUA = new URL("consent.lua", import.meta.url);

/** Defines `decodeBase64`. */
export const BASE64_LUA = new URL("base64.lua", import.meta.url);

/** A generic secret that travels to the proxy by SDS. */
export interface SdsSecret {
  readonly name: string;
  readonly value: string;
}

/** Turns the IR of one kind of access rule into Envoy's configuration. */
export interface AccessRuleEncoder<Kind extends AccessRuleKind> {
  /**
   * The HTTP filters that enforce the rule in the policy's access listener. They get the request's headers and no body.
   * A rule that learns who the client is records that (verified-user.ts).
   * A filter refuses a request by answering it, and passes on an identity by setting one of the rule's identity
   * headers, which tell the backend who the client is. Prefer Envoy's own filters to Lua: a request goes on after a
   * script that fails.
   */
  filters(rule: AccessRuleTypes[Kind], accessListener: AccessListener): Extension[];
  /**
   * Whether the same filters may run *inline*, in a route's own filter chain (split-policy.ts). They then see the real
   * request, and Envoy builds them anew for each route on every change of routes. So they must keep no state, call
   * nothing, and leave no header behind but the identity headers.
   */
  canBeInline?(rule: AccessRuleTypes[Kind], accessListener: AccessListener): boolean;
  /** Whether a script decides. It must then record its consent under the rule's kind, or the request gets 500. */
  needsConsent?(rule: AccessRuleTypes[Kind]): boolean;
  /** Further filters, which run after the `filters` of every rule, and so see all the identity headers. */
  lateFilters?(rule: AccessRuleTypes[Kind], accessListener: AccessListener): Extension[];
  /**
   * The filter that checks the rule in a credential store. It is needed if the rule's translator has
   * `forCredentialStore`.
   */
  storeFilter?(rule: AccessRuleTypes[Kind]): Extension;
  /** The secrets that the filters take by SDS. Their names must begin with the access listener's, to be unique. */
  secrets?(rule: AccessRuleTypes[Kind], accessListener: AccessListener): SdsSecret[];
}

// From a policy's access rules to a checkpoint, and to the little that routes know of it.
import { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { type Backend, withoutDots } from "../../../ir/backend.ts";
import { type AccessRules, type Check, type Checkpoint, CHECKPOINT_PREFIX } from "../../../ir/checkpoint.ts";
import { keyOf, titleOf } from "../../../table/resources.ts";
import { Problem } from "../../conditions.ts";
import { trimSlash } from "../../http/matches.ts";
import type { PolicyTarget } from "../targets.ts";
import { API_KEY_HEADER, RESERVED } from "./access.ts";
import { type CredentialStore, credentialStores, nameOfSecret } from "./credential-stores.ts";
import { type CheckedPolicy, isAccessRule, type Setting } from "./policy.ts";

export type CheckpointDefinition = Omit<Checkpoint, "gateway">;

/** It holds no secret and no limit, so editing those wakes no route. */
export interface Guard {
  readonly check: Check;
  readonly exemptNamespaces: readonly string[];
  /** The checkpoint's own, and those that it calls. */
  readonly backends: readonly Backend[];
  /** The paths that the checkpoint answers itself, which must therefore be routed to it. */
  readonly ownPaths: readonly string[];
  /** The header may be an identity from another policy on the same target, so it goes after those. */
  readonly countsByHeader: boolean;
  /** Whether its policy names this very listener, route or rule. */
  readonly isAimed: boolean;
  /** Whether its policy is on a route or a rule, and not on something that routes share. */
  readonly ofRoute: boolean;
}

/** `won` is the policy's access rules. */
export function checkpointOf(
  { metadata, spec }: CheckedPolicy,
  won: readonly Setting[],
  { object, section }: PolicyTarget,
): { checkpoints: CheckpointDefinition[]; guard: Guard } {
  const kinds = won.map(({ field }) => field).filter(isAccessRule);
  const valid = won.filter(({ value }) => !(value instanceof Problem));
  const rules: AccessRules = Object.fromEntries(valid.map(({ field, value }) => [field, value]));
  const stores = credentialStores({ metadata, spec }, rules);
  const storeOf = (kind: keyof AccessRules): CredentialStore | undefined => stores.find((store) => store[kind]);
  // The name says which other listeners it asks, so that it never changes in place to ask one that a proxy lacks.
  const parts = kinds.map((kind) => {
    if (kind === "rateLimits" && rules.rateLimits) return "limits";
    const store = storeOf(kind);
    return store ? `${kind}@${nameOfSecret(store.secret)}` : kind;
  });
  // A change of kinds makes a new checkpoint. In place, a rule would go before the routes name the policy that takes it over.
  // The sign is no colon, which Envoy's stats turn into the underscore that stands for a dot in the policy's name.
  const name = `${CHECKPOINT_PREFIX}${metadata.namespace}:${withoutDots(metadata.name)}+${parts.join("-")}`;
  // From the spec, so that these hold while a rule is broken, and in the moment that it is mended.
  const written: Pick<TrafficPolicySpec, keyof AccessRules> = Object.fromEntries(
    kinds.map((kind) => [kind, spec[kind]]),
  );
  const { rateLimits = [], basicAuth, apiKeys, oidc, jwt, forwardAuth } = written;
  const setBeforeForwardAuth = usable([
    basicAuth?.identityHeader,
    apiKeys?.identityHeader,
    oidc?.forwardAccessToken ? "authorization" : undefined,
    ...[oidc, jwt].flatMap((each) => each?.claimHeaders ?? []).map(({ header }) => header),
  ]);
  const identityHeaders = usable([...setBeforeForwardAuth, ...(forwardAuth?.identityHeaders ?? [])]);
  const backend = rules.forwardAuth?.server.backend;
  const authServer = backend === undefined ? undefined : { backend, identityHeaders: setBeforeForwardAuth };
  const credentialHeaders = usable([basicAuth && "authorization", apiKeys && (apiKeys.header ?? API_KEY_HEADER)]);
  const policy = keyOf(metadata);
  const ofRoute = object.includes("Route ");
  const own = [
    backendOf(name, titleOf("TrafficPolicy", metadata)),
    ...stores.map((store) => backendOf(store.name, `Secret ${store.secret}`)),
  ];
  return {
    checkpoints: [
      {
        name,
        policy,
        ...(stores.length > 0 && {
          stores: { basicAuth: storeOf("basicAuth")?.name, apiKeys: storeOf("apiKeys")?.name },
        }),
        closed: valid.length < won.length || undefined,
        exemptPaths: spec.exemptPaths?.map(trimSlash) ?? [],
        identityHeaders,
        ...rules,
      },
      ...stores,
    ],
    guard: {
      check: { name, policy, kinds, identityHeaders, credentialHeaders, authServer, cookieDomain: oidc?.cookieDomain },
      exemptNamespaces: spec.exemptNamespaces ?? [],
      backends: [...own, ...valid.flatMap(({ backends }) => backends)],
      ownPaths: rules.oidc ? [rules.oidc.callbackPath, rules.oidc.logoutPath] : [],
      countsByHeader: rateLimits.some(({ header }) => header),
      isAimed: ofRoute || section !== undefined,
      ofRoute,
    },
  };
}

function backendOf(name: string, object: string): Backend {
  return { name, protocol: "http1", target: { type: "checkpoint", object } };
}

/** On traffic other than HTTP. A policy for a whole Gateway is taken to mean its rules of HTTP for HTTP alone. */
export function canCheck(isUdp: boolean, kinds: Check["kinds"], isAimed: boolean): boolean {
  return kinds.every((kind) => (kind === "ip" ? !isUdp : !isAimed));
}

function usable(headers: readonly (string | undefined)[]): string[] {
  return [...new Set(headers.flatMap((name) => (name && !RESERVED.test(name) ? name.toLowerCase() : [])))];
}

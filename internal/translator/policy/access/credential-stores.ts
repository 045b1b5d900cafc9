// Decides which of a policy's access rules are checked by a credential store. That is an internal Envoy listener for
// one long list of users or API keys, so that a proxy holds the list once for all the policies that name its Secret.
import type { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { type AccessListener, STORE_PREFIX } from "../../../ir/access.ts";
import { type AccessRuleKind, type AccessRules, flatMapAccessRules } from "../../../ir/access-rules.ts";
import { withoutDots } from "../../../ir/backend.ts";
import { type NamespacedName, refTo } from "../../../object/ref.ts";
import type { Resource } from "../../../table/resources.ts";
import { secretNamedByRule } from "./rule-secrets.ts";
import { ACCESS_RULES } from "./rules.ts";

/** A credential store, before it is placed on a Gateway. */
export type CredentialStore = Omit<AccessListener, "gateway"> & { readonly secret: NamespacedName };

/** Returns the store for each of the policy's `rules` whose list is long enough to need one, by the kind of rule. */
export function credentialStores(
  policy: Resource<TrafficPolicySpec>,
  rules: AccessRules,
): ReadonlyMap<AccessRuleKind, CredentialStore> {
  const entries = flatMapAccessRules<[AccessRuleKind, CredentialStore]>(rules, (kind, rule) => {
    const storedRule = ACCESS_RULES[kind].forCredentialStore?.(rule);
    const secret = storedRule && secretNamedByRule(policy, kind);
    if (!secret) return undefined;
    const name = `${STORE_PREFIX}${secretInName(secret)}+${kind}`;
    return [
      [
        kind,
        {
          name,
          // Many policies may share a store, so it belongs to the Secret and has nothing of this policy's.
          policy: "",
          owner: refTo("Secret", secret),
          secret,
          exemptPaths: [],
          identityHeaders: [],
          [kind]: storedRule,
        },
      ],
    ];
  });
  return new Map(entries);
}

/** How a Secret is written in the name of a listener and its cluster. */
export function secretInName({ namespace, name }: NamespacedName): string {
  return withoutDots(`${namespace}:${name}`);
}

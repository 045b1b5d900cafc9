// What the translator must know about one kind of access rule, such as a TrafficPolicy's `jwt` or `ip`. Each kind
// implements `AccessRuleTranslator`, and rules.ts lists them all.
import type { AccessRuleKind, AccessRuleTypes } from "../../../ir/access-rules.ts";
import type { Problem } from "../../../object/problem.ts";
import type { SettingContext, Spec } from "../traffic/references.ts";
import type { DataRef, SecretFormat } from "../traffic/secret-data.ts";

/**
 * Translates one kind of access rule. The methods that list headers take the spec and not the IR, so that they give the
 * same headers while the rule is invalid and has no IR as they do once it is corrected. They may return names in any
 * case, and `undefined` for a field that is not set.
 */
export interface AccessRuleTranslator<Kind extends AccessRuleKind> {
  /**
   * Turns the policy's field into IR. After a `Problem`, the policy's targets answer 500.
   * No message may quote a secret.
   */
  translate(spec: Spec<Kind>, context: SettingContext): AccessRuleTypes[Kind] | Problem;
  /**
   * How many bytes of Envoy's resident memory the rule takes, rounded up. They count against the namespace's budget.
   */
  weight(rule: AccessRuleTypes[Kind]): number;
  /** The headers in which the rule tells the backend who the client is. A client's own copies are removed. */
  identityHeaders?(spec: Spec<Kind>): readonly (string | undefined)[];
  /** The headers that hold a password or key which the rule checks. They are kept from the backend. */
  credentialHeaders?(spec: Spec<Kind>): readonly (string | undefined)[];
  /**
   * Set if `translate` reads a Secret. Commands that have no access to the Secret use this to make up a placeholder.
   */
  readonly secret?: {
    readonly format: SecretFormat<unknown>;
    ref(spec: Spec<Kind>): DataRef | undefined;
  };
  /**
   * If the list from the rule's Secret is long, returns the rule for a credential store: an internal Envoy listener
   * that holds the list once for all policies. Every policy that names the Secret must give the same result, so it has
   * none of the policy's own settings.
   */
  forCredentialStore?(rule: AccessRuleTypes[Kind]): AccessRuleTypes[Kind] | undefined;
}

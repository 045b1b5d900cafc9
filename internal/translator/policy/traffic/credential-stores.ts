// A long list of users or API keys gets a checkpoint of its own, so that a proxy holds it once for all the policies that name it.
import type { Reference } from "../../../../api/v1alpha1/schema.ts";
import { withoutDots } from "../../../ir/backend.ts";
import { type AccessRules, type Checkpoint, STORE_PREFIX } from "../../../ir/checkpoint.ts";
import { keyOf } from "../../../table/resources.ts";
import type { CheckedPolicy } from "./policy.ts";

/** In characters, or about 700 users. A shorter list takes little memory in each policy, and saves each request a hop. */
const LONGEST_INLINE = 32 * 1024;

export type CredentialStore = Omit<Checkpoint, "gateway"> & { readonly secret: string };

/** Every policy that names a Secret must come to the same store, so none of the policy's own settings is in it. */
export function credentialStores(
  { metadata, spec }: Pick<CheckedPolicy, "metadata" | "spec">,
  { basicAuth, apiKeys }: AccessRules,
): CredentialStore[] {
  function storeFor(
    { namespace = metadata.namespace, name }: Reference,
    kind: string,
    rules: AccessRules,
  ): CredentialStore {
    const secret = keyOf({ namespace, name });
    const store = `${STORE_PREFIX}${nameOfSecret(secret)}+${kind}`;
    return { name: store, policy: "", secret, exemptPaths: [], identityHeaders: [], ...rules };
  }
  const stores: CredentialStore[] = [];
  if (spec.basicAuth && basicAuth && basicAuth.users.length > LONGEST_INLINE) {
    const { users, count } = basicAuth;
    stores.push(storeFor(spec.basicAuth.secretRef, "basicAuth", { basicAuth: { users, count, realm: "" } }));
  }
  if (spec.apiKeys && apiKeys && apiKeys.keys.length > LONGEST_INLINE) {
    const { keys, count } = apiKeys;
    stores.push(storeFor(spec.apiKeys.secretRef, "apiKeys", { apiKeys: { keys, count, header: "" } }));
  }
  return stores;
}

/** How a Secret's key is written in the name of a cluster. */
export function nameOfSecret(key: string): string {
  return withoutDots(key.replace("/", ":"));
}

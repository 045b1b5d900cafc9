// Exports all that a running Postern translates, and its settings, as plain data. `check`, `diff` and `explain` fetch
// that with `--cluster`, and translate it again with their files applied over it.
import type { AccessSecretKey } from "../../api/v1alpha1/traffic-policy/access.ts";
import type { ConfigLayers } from "../ir/gateway.ts";
import type { AcceptClasses } from "../provider/election.ts";
import type { Provider } from "../provider/provider.ts";
import type { Settings } from "../translator/settings.ts";
import { type Snapshot, valuesIn } from "./snapshot.ts";

/** The flags that Postern was started with, as far as they bear on what becomes of an object. */
interface Operator {
  readonly settings: Settings;
  readonly acceptClasses: AcceptClasses;
  readonly proxyImage?: string;
  readonly watchNamespaces?: readonly string[];
}

/** A snapshot, with the provider that feeds it and the flags that it is translated under. */
export interface Translating extends Snapshot {
  readonly provider: Provider;
  /** The flags that Postern was started with. */
  readonly operator: Operator;
}

/** The name of one of the provider's inputs, which is mostly that of a kind. */
export type InputName = keyof Provider["inputs"];

/** All that is needed to repeat a translation elsewhere. It is the JSON of the admin API's `inputs` endpoint. */
export interface Inputs {
  readonly operator: Operator;
  /** The objects of each kind with their keys, trimmed as the table has them. */
  readonly objects: { readonly [Name in InputName]?: readonly (readonly [string, unknown])[] };
  /** The last valid ProxyConfig settings of each Gateway, by its key. */
  readonly savedConfigs: readonly (readonly [string, ConfigLayers])[];
  /** Takes the place of `objects.Secret` once the inputs leave the process. */
  readonly secrets?: readonly (readonly [string, SecretShape])[];
}

/** What may be told of a Secret: which keys it has, and whether each is usable. `authorities` is its CA bundle. */
export interface SecretShape extends Partial<
  Record<"authorities" | "usersByKey" | "hasRevocations" | AccessSecretKey, boolean>
> {
  /** Of a certificate and its key, only what any client sees in a handshake. It is false if they cannot be used. */
  readonly pair?: { readonly names: readonly string[]; readonly expiresAt: number } | false;
}

/**
 * Exports the objects and settings. The result holds Secrets and the data of all ConfigMaps,
 * so pass it through `withoutSecrets` before it leaves the process.
 */
export function inputsOf({ provider, operator, ir, statuses }: Translating): Inputs {
  const objects = Object.entries(provider.inputs).map(([name, input]) => [name, [...input.entries()]] as const);
  // `savedProtected` is the traffic that a TrafficPolicy goes on protecting if its target is deleted. It is taken from
  // the computed status, since the status in the API server may lag, and files have none.
  const policies = [...provider.inputs.TrafficPolicy.entries()].map(
    ([key, policy]) => [key, { ...policy, savedProtected: statuses.TrafficPolicy.get(key)?.protected }] as const,
  );
  return {
    operator,
    objects: { ...Object.fromEntries(objects), TrafficPolicy: policies },
    // `layers` are the ProxyConfig settings of a Gateway's class and its own, unmerged. Unset if they cannot be read.
    savedConfigs: valuesIn(ir.gateways).flatMap(({ name, layers }) => (layers ? [[name, layers] as const] : [])),
  };
}

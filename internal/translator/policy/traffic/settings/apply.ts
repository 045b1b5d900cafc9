// Applies the definitions of TrafficPolicy settings (table.ts): merges a level's settings with those that it inherits,
// as a route does from its Gateway, and writes merged settings into the IR of rules and backends. It names no setting,
// so a new one needs no change here.
import type { Backend, Tuning } from "../../../../ir/backend.ts";
import type { Forward, HttpRule } from "../../../../ir/http.ts";
import type { Shaping } from "../../../../ir/shaping.ts";
import { fingerprint } from "../../../values/fingerprint.ts";
import type { MergeContext } from "./definition.ts";
import { type PolicySettings, SETTING_ENTRIES } from "./table.ts";

/** Returns the settings at a narrower level, such as a route, given its own and those that it inherits. */
export function mergeSettings(wider: PolicySettings, narrower: PolicySettings, context: MergeContext): PolicySettings {
  const merged: Record<string, unknown> = { ...wider };
  for (const [name, { merge }] of SETTING_ENTRIES) {
    const value = narrower[name];
    if (value !== undefined) merged[name] = merge ? merge(wider[name], value, context) : value;
  }
  return merged;
}

/** How one field of the IR gets its value from one setting. */
interface FieldWriter {
  readonly field: string;
  readonly setting: keyof PolicySettings;
  readonly valueFrom: (value: unknown, ruleOrBackend: unknown) => unknown;
}

/** Lists the writers that the definitions have for one place in the IR. definition.ts explains the four places. */
function writersFor(place: "onForward" | "onRule" | "onGatewayOrRule" | "onBackend"): FieldWriter[] {
  return SETTING_ENTRIES.flatMap(([setting, definition]) =>
    Object.entries(definition[place] ?? {}).map(([field, valueFrom]) => ({ field, setting, valueFrom }) as FieldWriter),
  );
}

const FORWARD_WRITERS = writersFor("onForward");
const RULE_WRITERS = writersFor("onRule");
const SHAPING_WRITERS = writersFor("onGatewayOrRule");
const BACKEND_WRITERS = writersFor("onBackend");

/** The fields of a forwarding action that settings can set, by which `postern explain` finds them. */
export const FORWARD_SETTING_FIELDS = FORWARD_WRITERS.map(({ field }) => field as keyof Forward);

/** The fields of a rule that settings can set, by which `postern explain` finds them. */
export const RULE_SETTING_FIELDS = [...SHAPING_WRITERS, ...RULE_WRITERS].map(({ field }) => field as keyof HttpRule);

/** Returns the fields that the settings give the action of a rule that forwards. */
export function forwardFields(settings: PolicySettings): Partial<Forward> {
  return writeFields(FORWARD_WRITERS, settings);
}

/** Returns the fields that the settings give a rule. Where a setting is not set, the field is the rule's own. */
export function ruleFields(settings: PolicySettings, rule: HttpRule): Partial<HttpRule> {
  return writeFields(RULE_WRITERS, settings, rule, rule);
}

/**
 * Returns the fields that Envoy's HTTP filters carry out, such as compression: for a rule, or if `rule` is left out for
 * a whole Gateway.
 */
export function shapingFields(settings: PolicySettings, rule?: HttpRule): Shaping {
  return writeFields(SHAPING_WRITERS, settings, rule);
}

/**
 * Fixes the order of the keys of a `Tuning`, the cluster settings that policies give a backend. A backend's name holds
 * a hash of its tuning as JSON, and a new name makes Envoy replace the cluster. So these fields keep this order,
 * whatever the order of the table. Any others follow them.
 */
const TUNING_ORDER: Tuning = {
  connectMs: undefined,
  maxConnections: undefined,
  keepAliveMs: undefined,
  maxPendingRequests: undefined,
  maxRequests: undefined,
};

/**
 * Returns the backend with the settings applied, and a hash of them added to its name. If no setting affects the
 * backend, it is returned unchanged, and so shares its connections with rules that have no policy.
 */
export function withPolicyTuning(backend: Backend, settings: PolicySettings): Backend {
  if (backend.protocol === "udp") return backend;
  const tuning: Tuning = { ...TUNING_ORDER, ...writeFields(BACKEND_WRITERS, settings, backend) };
  const json = JSON.stringify(tuning);
  return json === "{}" ? backend : { ...backend, name: `${backend.name}/${fingerprint(json)}`, tuning };
}

/**
 * Computes each writer's field from its setting. If the setting is not set, the value comes from `whereUnset`. The
 * result has a key for every field, so that the order in which fields are printed never depends on which are set.
 */
function writeFields(
  writers: readonly FieldWriter[],
  settings: PolicySettings,
  ruleOrBackend?: HttpRule | Backend,
  whereUnset?: object,
): object {
  const fields: Record<string, unknown> = {};
  for (const { field, setting, valueFrom } of writers) {
    const value = settings[setting];
    fields[field] = value === undefined ? whereUnset?.[field as keyof object] : valueFrom(value, ruleOrBackend);
  }
  return fields;
}

// What the files in this folder share. Each has functions that find the objects for which an upgrade of Postern changes
// something. What to do about one object is an upgrade step: a warning that `postern check --cluster` prints.
import type { HttpRule, VirtualHost } from "../../../ir/http.ts";
import { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { isRoute, type NamespacedName, refTo } from "../../../object/ref.ts";
import type { Settings } from "../../../translator/settings.ts";
import type { Translation } from "../../../translator/translator.ts";
import { type Snapshot, valuesIn } from "../../snapshot.ts";

/** A cluster's objects as this version translates them, and how Postern runs there. */
export interface Installation extends Snapshot {
  readonly routes: Translation["routes"];
  /** The settings from the flags that the cluster's Postern runs with. */
  readonly operator: { readonly settings: Settings };
}

/** One change of behaviour, as a function that returns an upgrade step for each object that the change concerns. */
export type Change = (installation: Installation) => Problem[];

/** Returns a step for one object. The message says what changes for the object, and what to do about it. */
export function upgradeStep(kind: string, object: NamespacedName, message: string): Problem {
  return new Problem(Field.of(refTo(kind, object)), "UpgradeStep", message, "warning");
}

/** Returns a step for the route that a rule is from. */
export function stepForRule({ origin }: HttpRule, message: string): Problem {
  return upgradeStep(origin.kind, origin, message);
}

/** Returns a step for the TrafficPolicy that the IR names by its key. */
export function stepsForPolicy({ table }: Snapshot, key: string, message: string): Problem[] {
  const policy = table.trafficPolicies.get(key);
  return policy ? [upgradeStep("TrafficPolicy", policy.metadata, message)] : [];
}

/** Lists the rules of routes on every host, without the copies that the translator adds for other spellings of a request. */
export function rulesIn({ ir }: Snapshot): { host: VirtualHost; rule: HttpRule }[] {
  // Such a copy has `readAs`. It takes requests like /%61dmin, which a backend could read as a protected /admin.
  return valuesIn(ir.virtualHosts).flatMap((host) =>
    host.rules.filter(({ origin, readAs }) => isRoute(origin) && !readAs).map((rule) => ({ host, rule })),
  );
}

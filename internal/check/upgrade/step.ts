import type { World } from "../../explain/world.ts";
import type { Settings } from "../../translator/settings.ts";
import type { Translation } from "../../translator/translator.ts";

/** A cluster's objects as this version translates them, and how Postern runs there. */
export interface Installation extends World {
  readonly routes: Translation["routes"];
  readonly operator: { readonly settings: Settings };
}

export interface UpgradeStep {
  readonly kind: string;
  readonly key: string;
  /** What changes, and what to do about it. */
  readonly message: string;
}

/** Finds the objects that one change concerns. */
export type Change = (installation: Installation) => UpgradeStep[];

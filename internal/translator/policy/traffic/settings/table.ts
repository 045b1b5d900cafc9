// The table of all TrafficPolicy settings other than access rules, and the types that follow from it.
// To add a setting, define it in http.ts or backends.ts. Nothing here needs to change.
import { BACKEND_SETTINGS } from "./backends.ts";
import type { SettingDefinition } from "./definition.ts";
import { HTTP_SETTINGS } from "./http.ts";

const SETTINGS = { ...HTTP_SETTINGS, ...BACKEND_SETTINGS };

type Settings = typeof SETTINGS;

/** The translated values of the settings that are set and usable, by their names in the TrafficPolicy. */
export type PolicySettings = {
  readonly [Name in keyof Settings]?: Settings[Name] extends SettingDefinition<never, infer Value> ? Value : never;
};

/** The table as a list, for code that treats all settings alike and so need not know the types of their values. */
export const SETTING_ENTRIES = Object.entries(SETTINGS) as [keyof Settings, SettingDefinition<never, unknown>][];

const FAIL_CLOSED = new Set<string>(
  SETTING_ENTRIES.filter(([, { whenBroken }]) => whenBroken === "failClosed").map(([name]) => name),
);

/**
 * Whether HTTP and gRPC rules answer 500 while this setting is broken. That holds for any that its policy has `locked`,
 * since leaving it out would lift the lock.
 */
export function failsHttpClosed(name: string, locked: readonly string[] = []): boolean {
  return FAIL_CLOSED.has(name) || locked.includes(name);
}

/**
 * Whether TCP, TLS and UDP routes also refuse traffic while this setting is broken. Only the settings for backends
 * apply to them.
 */
export function failsAllClosed(name: string, locked?: readonly string[]): boolean {
  return failsHttpClosed(name, locked) && name in BACKEND_SETTINGS;
}

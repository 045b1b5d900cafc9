import { stringify } from "yaml";
import type { Format } from "./flags.ts";

export function serialize(value: unknown, format: Format): string {
  if (format === "json") return `${JSON.stringify(value, undefined, 2)}\n`;
  // Envoy and kubectl read YAML 1.1, where more words need quotes.
  return stringify(value, { aliasDuplicateObjects: false, lineWidth: 0, version: "1.1" });
}

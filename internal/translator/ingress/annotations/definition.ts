// What the table of ingress-nginx's annotations says of each one. The translator, `postern check`, `postern migrate` and the
// reference page all read it.
import type { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { anyText, type Parser } from "./parsers.ts";

/** `noEffect` is for an annotation that only tunes nginx itself. */
export type Support = "served" | "differs" | "noEffect" | "notServed";

export interface Annotation<T = unknown> {
  readonly support: Support;
  readonly parser: Parser<T>;
  /** The field of a TrafficPolicy that it is translated to, or `route` for a field of an HTTPRoute or a ListenerSet. */
  readonly becomes?: keyof TrafficPolicySpec | "route";
  /** How it differs, why it has no effect, or what to do without it. */
  readonly note?: string;
  /** Set if it may keep requests out. If it cannot be read or is not served, its paths are then closed. */
  readonly guards?: boolean;
  /** The key of the controller's ConfigMap that gives its default. */
  readonly configKey?: string;
  /** Whether `note` holds for this value. By default it holds for all. */
  isNoted?(value: T): boolean;
}

type Options<T> = Pick<Annotation<T>, "guards" | "configKey" | "isNoted">;
type Field = NonNullable<Annotation["becomes"]>;

export function served<T>(parser: Parser<T>, becomes: Field, options: Options<T> = {}): Annotation<T> {
  return { support: "served", parser, becomes, ...options };
}

export function differs<T>(parser: Parser<T>, becomes: Field, note: string, options: Options<T> = {}): Annotation<T> {
  return { support: "differs", parser, becomes, note, ...options };
}

export function noEffect(note: string): Annotation<string> {
  return { support: "noEffect", parser: anyText, note };
}

export function notServed(note: string, options: Options<string> = {}): Annotation<string> {
  return { support: "notServed", parser: anyText, note, ...options };
}

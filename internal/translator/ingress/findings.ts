// Collects what the translation of one Ingress, or of the controller's ConfigMap, has to say: what is served differently,
// what is not served, and what closes paths because it may guard them.
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import type { ObjectRef } from "../../object/ref.ts";
import { NGINX_PREFIX, WAIVE_ANNOTATION } from "../../table/ingress.ts";

/** The reasons of the problems that are made here. */
export const CLOSED = "PathClosed";
export const NOT_SERVED = "NotServed";
export const DIFFERS = "ServedDifferently";

export class Findings {
  readonly #problems = new Map<string, Problem>();
  #closings = 0;

  /** `waived` are the annotations or keys without which the owner wants the paths served. */
  constructor(
    readonly object: ObjectRef,
    private readonly waived: readonly string[],
  ) {}

  get problems(): Problem[] {
    return [...this.#problems.values()];
  }

  /** How often `close` has closed something, so that a caller can tell whether a step did. */
  get closings(): number {
    return this.#closings;
  }

  /** In each method, `text` continues a sentence that begins with the name of the annotation or the key. */
  differ(name: string, text: string): void {
    this.add(new Problem(this.#fieldOf(name), DIFFERS, `${name} ${text}`, "warning"));
  }

  ignore(name: string, text: string): void {
    this.add(new Problem(this.#fieldOf(name), NOT_SERVED, `${name} ${text}`, "warning"));
  }

  /** Reports something that may guard a path and is not served. Returns whether that closes it, which it does unless it is waived. */
  close(name: string, text: string): boolean {
    if (this.waived.includes(name)) {
      this.differ(name, `${text} It is waived, so requests pass without it.`);
      return false;
    }
    const waiver = this.#isIngress ? `the annotation ${WAIVE_ANNOTATION}` : "ingress.waive in the ProxyConfig";
    const message = `${name} ${text} What it may guard answers 503. To serve that without it, add ${name} to ${waiver}.`;
    this.add(new Problem(this.#fieldOf(name), CLOSED, message));
    this.#closings++;
    return true;
  }

  /** Reports a part of the Ingress's spec that is not served. */
  skip(message: string): void {
    this.add(new Problem(Field.of(this.object, "spec"), NOT_SERVED, message, "warning"));
  }

  add(problem: Problem): void {
    this.#problems.set(problem.message, problem);
  }

  get #isIngress(): boolean {
    return this.object.kind === "Ingress";
  }

  #fieldOf(name: string): Field {
    return this.#isIngress
      ? Field.of(this.object, "metadata", "annotations", NGINX_PREFIX + name)
      : Field.of(this.object, "data", name);
  }
}

/** Quotes a user's text in a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}...` : text);
}

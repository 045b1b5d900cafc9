// The result of `postern diff`, as `-o json` prints it. docs/commands.md describes the same fields for users.
import type { Question } from "../explain/request.ts";
import type { AccessChange } from "./access.ts";
import type { Drain, Restart } from "./disruption.ts";
import type { PrintedProblem } from "./new-problems.ts";

/** Where one change shows. A change that touches many hosts or rules is reported once, with all of them. */
export interface Extent {
  readonly gateway: string;
  /** As in "https://*.example.com". */
  readonly hosts: string[];
  /** The rules that take the requests concerned, before or after. */
  readonly rules: string[];
  /** A request that shows the change, for `postern explain`. */
  readonly example: Question;
}

/** What becomes of a request in one version. */
export interface Routing {
  /** The rule that takes it, if a route's does. */
  readonly rule?: string;
  /** A line for each backend or answer that it may get. */
  readonly result: readonly string[];
}

export interface Diff {
  /** The access rules that some requests lose, gain or meet in another form. */
  readonly access: readonly (AccessChange & Extent)[];
  /** The problems that only the new version has. */
  readonly refused: readonly PrintedProblem[];
  /** The requests that go elsewhere. `before` and `after` are those of the example. */
  readonly routing: readonly ({ readonly before: Routing; readonly after: Routing } & Extent)[];
  /** Every other setting that changes, with the Gateways, rules or backends that have it. */
  readonly settings: readonly { readonly change: string; readonly of: readonly string[] }[];
  readonly drains: readonly Drain[];
  readonly pods: readonly Restart[];
  /** Where there may be a difference that has no entry above. */
  readonly doubts: readonly { readonly message: string; readonly hosts: readonly string[] }[];
}

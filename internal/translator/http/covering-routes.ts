// The routes that a host is made of: those that name its hostname, and copies of those with a wider one.
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import type { Collection } from "../../collection/collection.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { HttpRule } from "../../ir/http.ts";
import { oldestFirst } from "../../table/resources.ts";
import type { Copies } from "../budget/copies.ts";
import { type CopyGroup, groupKey, mayProtect } from "../budget/copy-claims.ts";
import { isProtected } from "../budget/refusal.ts";
import { covering, isWildcard } from "../hostnames.ts";
import { type Entry, groupOf, type Host, type Hosts } from "../hosts.ts";
import { matchesAll } from "./matches.ts";
import { prefixesOf } from "./overlap.ts";

type HttpEntry = Entry<HttpRule>;

/** One namespace's open or protected routes under one wildcard on one listener. A host gets all of them or none. */
interface CopySet extends CopyGroup {
  readonly namespace: string;
}

export interface Covering {
  /** A list for each hostname that covers the host, most specific first. */
  readonly entries: HttpEntry[][];
  /** For each namespace whose protected routes the host goes without, a route whose one rule answers 500 in their place. */
  readonly lost: HttpEntry[];
}

export class CoveringRoutes {
  readonly #entries: Index<HttpEntry>;
  readonly #copySets: Index<CopySet>;
  readonly #standIns: Collection<HttpEntry>;

  constructor(
    private readonly hosts: Hosts<HttpRule>,
    private readonly copies: Copies,
  ) {
    const copied = derive("copiedEntries", hosts.entries, (entry) =>
      isWildcard(entry.hostname) && !entry.isRefused ? entry : undefined,
    );
    this.#entries = new Index(copied, (entry) => keyOf(setOf(entry)));
    const copySets = expand("copySets", [copied], (entry) => [setOf(entry)], keyOf);
    this.#copySets = new Index(copySets, groupKey);
    this.#standIns = derive("copySetStandIns", copySets, (set, read, key) =>
      set.isProtected ? standInFor(read.lookup(this.#entries, key)) : undefined,
    );
  }

  on(read: Read, host: Host): Covering {
    const { listener, hostname } = host;
    // A listener's own hostname is where its hostless routes are at home, so none of them is a copy there.
    if (hostname === listener.hostname) return { entries: this.hosts.entriesFor(read, host), lost: [] };

    const own = this.hosts.entriesAt(read, host);
    // No request gets past such a rule, but a protected route may keep some from it.
    const hasCatchAll = own.some(({ rules }) => rules.some(({ match }) => matchesAll(match)));
    const lost: HttpEntry[] = [];
    const copiesFrom = (wildcard: string): HttpEntry[] =>
      (hasCatchAll ? [true] : [true, false])
        .flatMap((kind) =>
          read.lookup(this.#copySets, groupKey({ wildcard: groupOf(listener, wildcard), isProtected: kind })),
        )
        .flatMap((set) => {
          if (this.copies.reach(read, set.namespace, set.isProtected, host))
            return read.lookup(this.#entries, keyOf(set));
          const standIn = read.get(this.#standIns, keyOf(set));
          if (standIn) lost.push(standIn);
          return [];
        });
    return { entries: [own, ...covering(hostname).slice(1).map(copiesFrom)], lost };
  }
}

function setOf(entry: HttpEntry): CopySet {
  return { wildcard: entry.group, namespace: entry.route.namespace, isProtected: mayProtect(entry) };
}

function keyOf(set: CopySet): string {
  return keyIn(groupKey(set), set.namespace);
}

/**
 * One rule for the path that all the protected rules are under. It counts as a protected rule of the oldest route that has
 * any, so a newer route of another namespace cannot take its requests.
 */
function standInFor(entries: readonly HttpEntry[]): HttpEntry | undefined {
  const guarded = entries
    .toSorted((a, b) => oldestFirst(a.route, b.route))
    .flatMap((entry) =>
      entry.rules.filter((rule) => isProtected(rule, entry.listener)).map((rule) => ({ entry, rule })),
    );
  const [first] = guarded;
  if (!first) return undefined;
  const common = prefixesOf(first.rule.match).findLast((prefix) =>
    guarded.every(({ rule }) => prefixesOf(rule.match).includes(prefix)),
  );
  const rule: HttpRule = {
    origin: first.rule.origin,
    match: { path: { type: "prefix", value: common ?? "" } },
    action: { type: "respond", status: 500, why: "not-copied" },
    auth: [],
  };
  return { ...first.entry, backends: [], rules: [rule] };
}

// The routes that a host is made of: those that name its hostname, and copies of those with a wider one.
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import type { Collection } from "../../collection/collection.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { HttpRule } from "../../ir/http.ts";
import type { Copies } from "../budget/copies.ts";
import { type CopyGroup, groupKey, mayProtect } from "../budget/copy-claims.ts";
import { covering, isWildcard } from "../hostnames.ts";
import { type Entry, groupOf, type Host, type Hosts } from "../hosts.ts";
import { matchesAll } from "./matches.ts";
import { forHosts, standInFor } from "./stand-ins.ts";

type HttpEntry = Entry<HttpRule>;

/** One namespace's open or protected routes under one wildcard on one listener. A host gets all of them or none. */
interface CopySet extends CopyGroup {
  readonly namespace: string;
  /** Its routes are over their budget, so no host gets them. */
  readonly isRefused: boolean;
}

export class CoveringRoutes {
  readonly #entries: Index<HttpEntry>;
  readonly #copySets: Index<CopySet>;
  readonly #standIns: Collection<HttpEntry>;

  constructor(
    private readonly hosts: Hosts<HttpRule>,
    private readonly copies: Copies,
  ) {
    const copied = derive("copiedEntries", hosts.entries, (entry) => (isWildcard(entry.hostname) ? entry : undefined));
    this.#entries = new Index(copied, (entry) => keyOf(setOf(entry)));
    const copySets = expand("copySets", [copied], (entry) => [setOf(entry)], keyOf);
    this.#copySets = new Index(copySets, groupKey);
    const standIns = derive("standIns", copySets, (set, read, key) =>
      set.isProtected ? standInFor(read.lookup(this.#entries, key)) : undefined,
    );
    this.#standIns = derive("fittedStandIns", standIns, (each, read) =>
      forHosts(each, copies.hostsUnder(read, each.group)),
    );
  }

  /** A list for each hostname that covers the host, most specific first. */
  on(read: Read, host: Host): HttpEntry[][] {
    const { listener, hostname } = host;
    // A listener's own hostname is where its hostless routes are at home, so none of them is a copy there.
    if (hostname === listener.hostname) return this.hosts.entriesFor(read, host);

    const own = this.hosts.entriesAt(read, host);
    // No request gets past such a rule, but a protected route may keep some from it.
    const hasCatchAll = own.some(({ rules }) => rules.some(({ match }) => matchesAll(match)));
    const copiesFrom = (wildcard: string): HttpEntry[] =>
      (hasCatchAll ? [true] : [true, false])
        .flatMap((kind) =>
          read.lookup(this.#copySets, groupKey({ wildcard: groupOf(listener, wildcard), isProtected: kind })),
        )
        .flatMap((set) =>
          !set.isRefused && this.copies.reach(read, set.namespace, set.isProtected, host)
            ? read.lookup(this.#entries, keyOf(set))
            : (read.get(this.#standIns, keyOf(set)) ?? []),
        );
    return [own, ...covering(hostname).slice(1).map(copiesFrom)];
  }
}

function setOf(entry: HttpEntry): CopySet {
  return {
    wildcard: entry.group,
    namespace: entry.route.namespace,
    isProtected: mayProtect(entry),
    isRefused: !!entry.isRefused,
  };
}

function keyOf(set: CopySet): string {
  return keyIn(groupKey(set), set.namespace, String(set.isRefused));
}

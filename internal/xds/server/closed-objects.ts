// Tracks which Kubernetes objects fail closed on one xDS stream, because its proxy rejected what they put into a resource.
// To close an object is to encode the resource again so that the object lets no traffic through: a route's rules answer
// 500, or a Service's cluster has no endpoints. delivery.ts decides what to close, and xds/recovery.ts how.
import { type Contribution, isMatchId } from "../recovery.ts";
import { digest, type Resource, versioned } from "../resource.ts";

/** Identifies what one object contributes to one xDS resource, such as an HTTPRoute's rules in a route configuration. */
export interface ContributionRef {
  /** The name of the xDS resource. */
  readonly name: string;
  /** The contribution's id: the object's title, as in "HTTPRoute default/web", or the id of a match. */
  readonly id: string;
  /**
   * Set if this is a rule's match or a virtual host's hostname, and not a whole object. Those stay in the resource when
   * their object is closed, and closing one of them removes it.
   */
  readonly isMatch?: boolean;
  /** Set if this is a policy's inline access rules. */
  readonly isPolicy?: boolean;
}

/**
 * A proxy hands its resources' versions back when it reconnects, perhaps to another replica. So a version also says what
 * was closed, in a suffix ";RESOURCE|ID" for each, and the next stream starts from a configuration that the proxy
 * accepts. This is a wire format: other releases of Postern write and read it too.
 */
const ENTRY_SEPARATOR = ";";
const FIELD_SEPARATOR = "|";

/** The closed contributions among one stream's resources of one type. */
export class ClosedObjects {
  /**
   * By resource name and id, the digest of the contribution that was rejected, so that an edit to it is noticed.
   * It is undefined until `apply` first sees the resource.
   */
  readonly #closed = new Map<string, Map<string, string | undefined>>();

  get isEmpty(): boolean {
    return this.#closed.size === 0;
  }

  has({ name, id }: ContributionRef): boolean {
    return this.#closed.get(name)?.has(id) ?? false;
  }

  hasInAnyResource(id: string): boolean {
    return [...this.#closed.values()].some((ids) => ids.has(id));
  }

  close(contributions: readonly ContributionRef[]): void {
    for (const { name, id } of contributions) {
      const ids = this.#closed.get(name) ?? new Map<string, string | undefined>();
      ids.set(id, undefined);
      this.#closed.set(name, ids);
    }
  }

  reopen(contributions: readonly ContributionRef[]): void {
    for (const { name, id } of contributions) {
      const ids = this.#closed.get(name);
      ids?.delete(id);
      if (ids?.size === 0) this.#closed.delete(name);
    }
  }

  /** Forgets the closed contributions of resources that no longer exist. */
  retain(exists: (name: string) => boolean): void {
    for (const name of this.#closed.keys()) if (!exists(name)) this.#closed.delete(name);
  }

  /**
   * Returns the resource encoded with its closed contributions, and with a version that lists them. An object that was
   * edited since it was closed is reopened first.
   */
  apply(resource: Resource): Resource {
    // `recovery` lists the resource's contributions, and can encode the resource again with some of them closed.
    const { name, recovery } = resource;
    const closed = this.#closed.get(name);
    if (!closed || !recovery) return resource;

    const digests = contributionDigests(recovery.contributions());
    for (const [id, rejectedDigest] of closed) {
      const currentDigest = digests.get(id);
      const wasEdited = rejectedDigest !== undefined && rejectedDigest !== currentDigest;
      if (!currentDigest || wasEdited) this.reopen([{ name, id }]);
      else closed.set(id, currentDigest);
    }
    if (closed.size === 0) return resource;

    const { body, version } = versioned(recovery.encodeClosed(new Set(closed.keys())));
    return { ...resource, body, version: version + this.versionSuffix([name]) };
  }

  /** Returns the text that says, at the end of a version, what is closed in these resources. */
  versionSuffix(names: Iterable<string> = this.#closed.keys()): string {
    let suffix = "";
    for (const name of names) {
      for (const id of this.#closed.get(name)?.keys() ?? [])
        suffix += `${ENTRY_SEPARATOR}${name}${FIELD_SEPARATOR}${id}`;
    }
    return suffix;
  }

  /** Parses a version that a reconnecting proxy sent, closes what its suffix names, and returns that. */
  restoreFrom(version: string): ContributionRef[] {
    const entries = version.split(ENTRY_SEPARATOR).slice(1);
    const contributions = entries.map((entry) => {
      const [name = "", id = ""] = entry.split(FIELD_SEPARATOR);
      return { name, id, isMatch: isMatchId(id) };
    });
    this.close(contributions);
    return contributions;
  }
}

/** Returns a digest of each contribution, by id. A rule counts once, however many hosts it is copied into. */
export function contributionDigests(contributions: readonly Contribution[]): Map<string, string> {
  const contentsById = new Map<string, Set<string>>();
  for (const { id, content } of contributions) {
    const contents = contentsById.get(id) ?? new Set<string>();
    contentsById.set(id, contents.add(JSON.stringify(content)));
  }
  return new Map(Array.from(contentsById, ([id, contents]) => [id, digest([...contents].sort().join())]));
}

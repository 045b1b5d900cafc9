// Gets an update of one resource type accepted by one proxy, even if the proxy NACKs it. One xDS resource can hold many
// teams' objects, and Envoy rejects it whole, so one bad object would otherwise freeze everyone's changes. This file
// finds the Kubernetes objects at fault, closes them, and sends the rest. To close an object is to encode the resource
// so that the object fails closed: a route's rules answer 500, for example (closed-objects.ts). What one object puts
// into a resource is a contribution, and a resource's `recovery` lists those.
//
// A NACK does not say reliably what was wrong, so the search sends variations of the update and watches the answers:
//
// 1. Find the resource. An update of several resources is sent again in halves, down to single ones.
// 2. Close every object that has changed in that resource since the proxy last accepted it, and send that. If
//    policies are among them, try with only those closed first.
// 3. If that is accepted, reopen them. Where that brings the NACK back, close them again and try each half, down to
//    single objects. Those stay closed until they are edited.
// 4. If it is rejected even with all of them closed, give up. The proxy keeps the resource as it had it.
//
// Say routes A, B and C change in one route configuration, and Envoy rejects B's. With all three closed it ACKs. It NACKs
// with A, B and C open, and with A and B open. It ACKs with A open, NACKs with B too, and ACKs with A and C open.
//
// Every attempt is the newest state with some of it closed. Nothing is rolled back, so revoked access cannot return.
import { partition, uniqBy } from "es-toolkit";
import type { ObjectRef } from "../../object/ref.ts";
import type { Resource } from "../resource.ts";
import { parseRoutesName } from "../shards.ts";
import { ClosedObjects, type ContributionRef, contributionDigests } from "./closed-objects.ts";
import type { Update } from "./subscription.ts";

/** How a response ended. It is `abandoned` if the proxy unsubscribed, or went away, before it answered. */
export type Outcome = "ack" | "nack" | "abandoned";

/** The proxy's answer to one response. */
export interface Answer {
  readonly outcome: Outcome;
  /** With a NACK, the proxy's own error message. */
  readonly reason?: string;
}

/**
 * The resource, and if possible the object, that a NACK was traced to. The admin API shows these fields as they are.
 */
export interface Rejection {
  /** The name of the xDS resource. */
  readonly name: string;
  /** The title of the object at fault, as in "HTTPRoute default/web". Undefined if none could be singled out. */
  readonly object?: string;
  /** True if the proxy took the rest of the resource. If not, it keeps the version that it had, or has none. */
  readonly closed: boolean;
  /** The proxy's own error message. */
  readonly reason: string;
}

/** A rejection as it is announced when it is found. */
export interface NewRejection extends Rejection {
  /** The object that `object` names. It may be left out if that is the stream's own Gateway. */
  readonly ref?: ObjectRef;
}

interface DeliveryOptions {
  /** Whether to keep the last accepted version of each resource. Resources of many objects need it to tell which changed. */
  readonly keepsAccepted: boolean;
  /** Whether the proxy still has a use for the resource of this name. */
  readonly exists: (name: string) => boolean;
  /** Sends one response, and resolves with its answer. `versionSuffix` says what is closed. */
  readonly transmit: (update: Update, versionSuffix: string) => Promise<Answer>;
  readonly onRejection: (rejection: NewRejection) => void;
}

export class Delivery {
  readonly #closed = new ClosedObjects();
  /** The last version of each resource that the proxy accepted, by name. Empty unless `keepsAccepted`. */
  readonly #accepted = new Map<string, Resource>();
  /** The resources that the proxy rejects whatever is closed, by name. */
  readonly #rejectedResources = new Map<string, Rejection>();
  /** The contributions that were found at fault, for as long as they stay closed. */
  readonly #rejectedContributions = new Map<ContributionRef, Rejection>();
  /** What was closed on the proxy's last stream. It may have been edited since, so it is tried once more. */
  #closedEarlier: ContributionRef[] = [];
  #lastWasAccepted = false;
  #resends = 0;

  constructor(private readonly options: DeliveryOptions) {}

  /** Whether the proxy has everything as it is written, with nothing closed and nothing rejected. */
  get hasNoRejections(): boolean {
    this.forgetUnusedResources();
    return this.#closed.isEmpty && this.#rejectedResources.size === 0;
  }

  /** Lists the rejections that are still in effect. */
  rejections(): Rejection[] {
    this.forgetUnusedResources();
    return [...uniqBy([...this.#rejectedContributions.values()], faultKey), ...this.#rejectedResources.values()];
  }

  /** Whether the proxy has accepted some version of the resource. Known only with `keepsAccepted`. */
  hasAccepted(name: string): boolean {
    return this.#accepted.has(name);
  }

  /**
   * Records a version that a reconnecting proxy holds, and closes the objects that the version lists as closed.
   * `current` is the resource of that name, if there is one.
   */
  resume(version: string, current?: Resource): void {
    if (current?.version === version) this.#noteAccepted([current]);
    this.#closedEarlier.push(...this.#closed.restoreFrom(version));
  }

  /** Sends the update, and resolves when the proxy has accepted as much of it as it will. This is step 1. */
  async deliver(update: Update): Promise<void> {
    this.forgetUnusedResources();
    const previousWasAccepted = this.#lastWasAccepted;
    const { outcome, reason = "" } = await this.#attempt(update);
    if (outcome === "ack") await this.#reopenHarmless(update, this.#takeClosedEarlier(update));
    if (outcome !== "nack") return;

    const { changed, removed, complete } = update;
    if (complete) {
      // A state-of-the-world list cannot be sent in halves. Unless the list before it was accepted, the fault may be in a
      // resource that has not changed, so a search would prove nothing. Envoy applies the good resources all the same.
      return previousWasAccepted ? this.#searchObjects(update, reason) : this.#giveUp(changed, [], reason);
    }
    if (changed.length + removed.length <= 1) return this.#searchObjects(update, reason);

    if (removed.length > 0 && changed.length > 0) await this.deliver({ changed: [], removed });
    // Envoy would ACK filter settings that it has just rejected if they came again in the same bytes.
    const resend = ++this.#resends;
    const reencoded = changed.map((resource) => ({
      ...resource,
      body: resource.recovery?.reencode(resend) ?? resource.body,
    }));
    for (const half of halves(reencoded)) await this.deliver({ changed: half, removed: [] });
  }

  /** Step 2: closes every object that has changed since the last ACK, and goes on to step 3 or step 4. */
  async #searchObjects(update: Update, reason: string): Promise<void> {
    const candidates = update.changed.flatMap((resource) => this.#changedContributions(resource));
    const objects = candidates.filter(({ isMatch }) => !isMatch);
    const policies = objects.filter(({ isPolicy }) => isPolicy);
    // A closed rule keeps its match and its hostname, and one of those may be the very thing at fault. So if closing the
    // objects is not enough, the new matches and hostnames are left out too.
    const setsToClose = uniqBy([policies, objects, candidates], ({ length }) => length);
    for (const toClose of setsToClose) {
      if (toClose.length === 0) continue;
      this.#closed.close(toClose);
      const { outcome } = await this.#attempt(update);
      if (outcome !== "nack") return this.#reopenHarmless(update, toClose);
    }

    this.#closed.reopen(candidates);
    // Envoy applies the good part of a rejected list, so it has closed some objects. Sending the list again undoes that.
    if (update.complete && candidates.length > 0) await this.#attempt(update);
    this.#giveUp(update.changed, objects, reason);
  }

  /** Step 3. Matches and hostnames are reopened first, because while one is left out its requests go to the next rule. */
  async #reopenHarmless(update: Update, closed: readonly ContributionRef[]): Promise<void> {
    const [matchesAndHostnames, objects] = partition(closed, ({ isMatch }) => !!isMatch);
    await this.#reopenByHalves(update, matchesAndHostnames);
    await this.#reopenByHalves(update, objects);
  }

  /**
   * Reopens all the candidates that the proxy accepts. A rejected attempt changes nothing in the proxy,
   * so no request fails.
   */
  async #reopenByHalves(update: Update, candidates: readonly ContributionRef[]): Promise<void> {
    const [first] = candidates;
    if (!first) return;
    this.#closed.reopen(candidates);
    const { outcome, reason = "" } = await this.#attempt(update);
    if (outcome !== "nack") return;

    this.#closed.close(candidates);
    if (candidates.length > 1) {
      for (const half of halves(candidates)) await this.#reopenByHalves(update, half);
      return;
    }
    // This one is at fault. Sending the update with it closed leaves the proxy on a version that it has accepted.
    await this.#attempt(update);
    const { name, id, isMatch } = first;
    const rejection = { name, object: isMatch ? undefined : id, closed: true, reason };
    const isKnown = [...this.#rejectedContributions].some(
      ([other, known]) => other.name !== name && faultKey(known) === faultKey(rejection),
    );
    this.#rejectedContributions.set(first, rejection);
    if (!isKnown) this.#announce(rejection, update.changed);
  }

  /** Step 4: notes that the proxy rejects these resources. An object is named only if it is the only one that changed. */
  #giveUp(resources: readonly Resource[], changedObjects: readonly ContributionRef[], reason: string): void {
    const onlyChange = changedObjects.length === 1 ? changedObjects[0] : undefined;
    for (const { name } of resources) {
      const object = onlyChange?.name === name ? onlyChange.id : undefined;
      this.#rejectedResources.set(name, { name, object, closed: false, reason });
    }
    const name = onlyChange?.name ?? resources[0]?.name;
    if (name !== undefined) this.#announce({ name, object: onlyChange?.id, closed: false, reason }, resources);
  }

  /**
   * Reports a rejection, with the object's `ObjectRef`. That is looked up in the resource, because a `ContributionRef`
   * may have been parsed from a version string, and has only an id.
   */
  #announce(rejection: Rejection, resources: readonly Resource[]): void {
    const resource = resources.find(({ name }) => name === rejection.name);
    const contribution = resource?.recovery?.contributions().find(({ id }) => id === rejection.object);
    this.options.onRejection({ ...rejection, ref: contribution?.ref });
  }

  /** Sends the update once, with whatever is closed now. */
  async #attempt({ changed, removed, complete }: Update): Promise<Answer> {
    const withClosed = (resource: Resource): Resource => this.#closed.apply(resource);
    const update = { changed: changed.map(withClosed), removed, complete: complete?.map(withClosed) };
    this.#forgetReopened();
    const answer = await this.options.transmit(update, this.#closed.versionSuffix());
    this.#lastWasAccepted = answer.outcome === "ack";
    if (this.#lastWasAccepted) this.#noteAccepted(complete ?? changed);
    return answer;
  }

  #noteAccepted(resources: readonly Resource[]): void {
    for (const resource of resources) {
      this.#rejectedResources.delete(resource.name);
      if (this.options.keepsAccepted) this.#accepted.set(resource.name, resource);
    }
  }

  /** Lists the open contributions that differ from those in the version that the proxy last accepted. */
  #changedContributions(resource: Resource): ContributionRef[] {
    const { name } = resource;
    const accepted = this.#accepted.get(name);
    const contributions = resource.recovery?.contributions() ?? [];
    const distinct = uniqBy(contributions, ({ id }) => id).map(({ id, isMatch, isPolicy }) => ({
      name,
      id,
      isMatch,
      isPolicy,
    }));
    // With no accepted version to compare with, every object in a shared resource would be closed. So only those
    // are that are closed in another, as when a proxy switches between a whole route configuration and its shards.
    if (!accepted && distinct.filter(({ isMatch }) => !isMatch).length > 1)
      return distinct.filter(({ id }) => this.#closed.hasInAnyResource(id));

    const before = contributionDigests(accepted?.recovery?.contributions() ?? []);
    const now = contributionDigests(contributions);
    return distinct
      .filter(({ id }) => before.get(id) !== now.get(id))
      .filter((contribution) => !this.#closed.has(contribution));
  }

  /** Removes and returns what an earlier stream closed in the resources of this update. */
  #takeClosedEarlier({ changed }: Update): ContributionRef[] {
    const [inUpdate, others] = partition(this.#closedEarlier, ({ name }) =>
      changed.some((resource) => resource.name === name),
    );
    this.#closedEarlier = others;
    return inUpdate;
  }

  #forgetReopened(): void {
    for (const contribution of this.#rejectedContributions.keys()) {
      if (!this.#closed.has(contribution)) this.#rejectedContributions.delete(contribution);
    }
  }

  /** Forgets what was accepted, closed or rejected of the resources that the proxy has no more use for. */
  forgetUnusedResources(): void {
    const { exists } = this.options;
    this.#closed.retain(exists);
    this.#forgetReopened();
    for (const byName of [this.#accepted, this.#rejectedResources]) {
      for (const name of byName.keys()) if (!exists(name)) byName.delete(name);
    }
  }
}

/** Is the same for an object that is rejected in several shards of a route configuration, as a wildcard host is in all. */
function faultKey({ name, object, reason }: Rejection): string {
  return `${parseRoutesName(name).routeConfiguration} ${object ?? reason}`;
}

/** Splits the items in two, and leaves out a half that is empty. */
function halves<T>(items: readonly T[]): T[][] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)].filter((half) => half.length > 0);
}

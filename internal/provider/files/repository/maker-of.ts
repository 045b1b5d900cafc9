// Decides whether something in a repository makes an object that a reference names, or whether the name is a mistake.
// makers.ts finds the candidates.
import type { ObjectRef } from "../../../object/ref.ts";
import { closest } from "../admission/spelling.ts";
import { hasStandIn } from "./variables.ts";

/** Something that makes objects. With neither `name` nor `release`, it may make objects of any name. */
export interface Maker {
  /** As in "HelmRelease shop/web". */
  readonly title: string;
  readonly kinds: readonly string[];
  /** Unset if it is not known. */
  readonly namespace?: string;
  /** The exact name of the object. */
  readonly name?: string;
  /** The name of a release. Charts and operators put it in the names of their objects. */
  readonly release?: string;
}

/** How an object points to its maker: by its exact name, by a release's name within its own, or by its namespace alone. */
export type Match = "name" | "release" | "namespace";

/** Returns what is most likely to make an object. `neighbours` names the written objects of its kind and namespace. */
export function makerOf(
  makers: readonly Maker[],
  ref: ObjectRef,
  neighbours: readonly string[] = [],
): { title: string; match: Match } | undefined {
  const inReach = makers
    .filter(({ kinds }) => kinds.includes(ref.kind))
    .filter(({ namespace = ref.namespace }) => namespace === ref.namespace || hasStandIn(namespace))
    // A chart, which makes many kinds, is likelier than an operator.
    .sort((a, b) => b.kinds.length - a.kinds.length);
  const byName = inReach.find(({ name }) => name === ref.name);
  if (byName) return { title: byName.title, match: "name" };
  if (closest(ref.name, neighbours)) return undefined;

  const isPartOfName = (part: string | undefined): boolean => !!part && `-${ref.name}-`.includes(`-${part}-`);
  const byRelease = inReach.find(({ release }) => isPartOfName(release));
  // A name that extends a written object's may as well be a mistake for that one.
  if (byRelease) return { title: byRelease.title, match: neighbours.some(isPartOfName) ? "namespace" : "release" };
  if (
    closest(
      ref.name,
      inReach.flatMap(({ release }) => release ?? []),
    )
  )
    return undefined;

  const byNamespace = inReach.find(({ name, release }) => name === undefined && release === undefined);
  return byNamespace && { title: byNamespace.title, match: "namespace" };
}

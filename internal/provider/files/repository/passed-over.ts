// Records what a command leaves unchecked in a repository, and why, so that it can say so.

/** Each reason, with the noun for what it counts, and the words that follow the noun. */
export const REASONS = {
  excluded: ["path", "that --exclude names"],
  ignored: ["path", "that git ignores"],
  helm: ["file", "of Helm charts"],
  patch: ["patch file", "of Kustomize"],
  otherFile: ["file", "of other tools"],
  unreadable: ["unreadable file", "of other tools"],
  otherObject: ["object", "of other kinds"],
  encrypted: ["object", "that SOPS encrypted"],
  incomplete: ["object", "that a variable or a patch completes"],
} as const;

export type Reason = keyof typeof REASONS;

/** A chart's file or value without any of these words is taken to have nothing to do with routing. */
export const MAY_ROUTE = /route|gateway|ingress|postern/i;

export class PassedOver {
  /** The names of the files or objects, for each reason. */
  readonly names = new Map<Reason, Set<string>>();
  /** The texts that may decide what becomes of requests, though Postern cannot tell how, each with its file's name. */
  readonly opaqueTexts = new Map<string, string>();

  /** Returns true, for use in a condition. */
  add(reason: Reason, name: string): true {
    this.names.set(reason, (this.names.get(reason) ?? new Set<string>()).add(name));
    return true;
  }
}

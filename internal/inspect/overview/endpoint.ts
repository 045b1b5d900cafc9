// Serves the overview to `postern status` and the dashboard, which ask again and again. It keeps the last overview
// until something changes, and gives it a version, so that a client that is up to date is sent nothing. The overview
// lists the Gateways, routes and backends with their problems.
import { createHash } from "node:crypto";
import { type Subscription, take } from "rxjs";
import type { Graph } from "../../collection/graph.ts";
import { runAtOnce, runInSlices, type Steps } from "../../collection/slices.ts";
import type { FileReport } from "../../provider/files/inventory.ts";
import { jsonPieces } from "../../text/json-pieces.ts";
import { buildInSteps, type Subject } from "./build.ts";
import type { Overview, Versioned } from "./model.ts";

/** How long an overview is kept while nothing changes. A certificate can expire meanwhile. */
const LONGEST_KEPT_MS = 60_000;

/** Returns the handler for a query, whose `since` may give the client's version. It builds the overview in one go. */
export function overviewEndpoint(
  subject: Subject,
  files?: () => FileReport | undefined,
): (query: URLSearchParams) => Versioned {
  const latest = keptUntilStale(subject.graph, () => runAtOnce(withVersion(buildInSteps(subject, files?.()))));
  return (query) => answer(latest(), query);
}

/**
 * Like `overviewEndpoint`, but runs `build` in time slices, so that a controller's event loop is not blocked. Requests that
 * arrive during a build share its promise.
 */
export function slicedOverviewEndpoint(
  graph: Graph,
  build: () => Steps<Overview>,
): (query: URLSearchParams) => Promise<Versioned> {
  const latest = keptUntilStale(graph, () => runInSlices(withVersion(build())));
  return async (query) => answer(await latest(), query);
}

/**
 * Caches the result of `build` until the translator's graph has processed another batch of changes,
 * or for `LONGEST_KEPT_MS`.
 */
function keptUntilStale<T>(graph: Graph, build: () => T): () => T {
  let latest: T | undefined;
  let expiry = 0;
  let stale: Subscription | undefined;
  return () => {
    if (!latest || performance.now() > expiry) {
      latest = build();
      expiry = performance.now() + LONGEST_KEPT_MS;
      stale?.unsubscribe();
      stale = graph.batches.pipe(take(1)).subscribe(() => (expiry = 0));
    }
    return latest;
  };
}

function answer(latest: Versioned, query: URLSearchParams): Versioned {
  return latest.version === query.get("since") ? { version: latest.version } : latest;
}

/** Builds the overview with its version. The version is a hash of the content, so that replicas agree on it. */
function* withVersion(building: Steps<Overview>): Steps<Versioned> {
  const overview = yield* building;
  const hash = createHash("sha256");
  for (const piece of jsonPieces(overview)) {
    hash.update(piece);
    yield;
  }
  return { version: hash.digest("base64url"), overview };
}

// Watches Ingresses, and what else it takes to serve them, but only while one of the operator's ProxyConfigs asks for
// that. A `Feed` is a resource to watch, with the callbacks that take its objects.
import {
  BehaviorSubject,
  combineLatest,
  defer,
  distinctUntilChanged,
  finalize,
  map,
  type Observable,
  of,
  scan,
  switchMap,
} from "rxjs";
import { keyOf } from "../object/ref.ts";
import { trimConfigMapData } from "../table/ingress.ts";
import { KIND_NAMES, KINDS } from "../table/kinds.ts";
import type { ProxyConfig } from "../table/resources.ts";
import { type Feed, tableFeeds } from "./kubernetes.ts";
import type { Provider } from "./provider.ts";
import type { SourceHealth } from "./source.ts";

/** Runs some feeds for as long as the result is subscribed to. */
type Watch = (feeds: readonly Feed[]) => Observable<SourceHealth>;

const HEALTHY: SourceHealth = { unsynced: [], stale: [] };

/** The feeds that only Ingresses need. ConfigMaps get a second feed, since the usual one drops most of their keys. */
export function ingressFeeds(provider: Provider): Feed[] {
  const configMapData: Feed = {
    resource: KINDS.ConfigMap,
    put: (object) => provider.configMapData.set(keyOf(object.metadata), trimConfigMapData(object)),
    remove: (key) => provider.configMapData.set(key, undefined),
  };
  const kinds = KIND_NAMES.filter((kind) => "forIngresses" in KINDS[kind]);
  return [...tableFeeds(provider, kinds), configMapData];
}

/**
 * Runs `feeds`, and `onDemand` too while a ProxyConfig in `ownNamespace` has `ingress`. Emits the health of both. If
 * those start after the first sync, they count as `stale` until they have listed, since `unsynced` would mean that
 * nothing is served.
 */
export function withIngresses(
  watch: Watch,
  feeds: readonly Feed[],
  onDemand: readonly Feed[],
  ownNamespace: string,
): Observable<SourceHealth> {
  return defer(() => {
    const askingConfigs = new Set<string>();
    const isWanted = new BehaviorSubject(false);
    function note(key: string, asks: boolean): void {
      if (asks) askingConfigs.add(key);
      else askingConfigs.delete(key);
      isWanted.next(askingConfigs.size > 0);
    }

    const noting = (feed: Feed): Feed => ({
      ...feed,
      put(object) {
        feed.put(object);
        const { ingress } = (object.spec ?? {}) as ProxyConfig["spec"];
        note(keyOf(object.metadata), !!ingress && object.metadata.namespace === ownNamespace);
      },
      remove(key) {
        feed.remove(key);
        note(key, false);
      },
    });

    const ofIngresses = isWanted.pipe(
      distinctUntilChanged(),
      switchMap((wanted) => (wanted ? watchUntilStopped(watch, onDemand) : of(HEALTHY))),
    );
    const ofOthers = watch(feeds.map((feed) => (feed.resource.kind === "ProxyConfig" ? noting(feed) : feed)));
    return combineLatest([ofIngresses, ofOthers]).pipe(
      scan(
        ({ hasSynced }, [late, usual]) => {
          const unsynced = [...usual.unsynced, ...(hasSynced ? [] : late.unsynced)];
          const stale = [...usual.stale, ...late.stale, ...(hasSynced ? late.unsynced : [])];
          return { hasSynced: hasSynced || unsynced.length === 0, health: { unsynced, stale } };
        },
        { hasSynced: false, health: HEALTHY },
      ),
      map(({ health }) => health),
    );
  });
}

/** Runs the feeds, and takes their objects out again when the watch ends. */
function watchUntilStopped(watch: Watch, feeds: readonly Feed[]): Observable<SourceHealth> {
  const remembering = feeds.map((feed) => ({ feed, keys: new Set<string>() }));
  const watched = remembering.map(({ feed, keys }): Feed => ({
    ...feed,
    put(object) {
      keys.add(keyOf(object.metadata));
      feed.put(object);
    },
    remove(key) {
      keys.delete(key);
      feed.remove(key);
    },
  }));
  return watch(watched).pipe(
    finalize(() => remembering.forEach(({ feed, keys }) => keys.forEach((key) => feed.remove(key)))),
  );
}

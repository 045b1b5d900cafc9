// Keeps the dashboard's overview up to date, by polling the server's `status` endpoint. The server sends the overview
// only when its version has changed.
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Fleet, type Overview, type Status, withFleet } from "../inspect/overview/model.ts";
import { ask } from "./api.ts";

/** What the page knows now. */
export interface Live {
  /** The last overview that arrived. */
  readonly overview?: Overview;
  readonly version: string;
  /** Why the overview may be out of date. */
  readonly failure?: string;
}

/**
 * Returns the pause before the next poll: five times as long as the last took, between 1 s and 10 s. A large overview
 * takes a while to build, and the controller has other work.
 */
function pauseAfter(tookMs: number): number {
  return Math.min(Math.max(1000, 5 * tookMs), 10_000);
}

/**
 * Polls for as long as the component lives. It causes no render while nothing changes, and asks nothing while the tab
 * is hidden.
 */
export function useLive(): Live {
  const [known, setKnown] = useState<Pick<Live, "overview" | "version">>({ version: "" });
  // The proxies and controller replicas. They come with every answer, whatever the overview's version.
  const [fleet, setFleet] = useState<Fleet>({ proxies: [], others: [] });
  const [failure, setFailure] = useState<string>();

  useEffect(() => {
    let since = "";
    let timer: number;
    async function poll(): Promise<void> {
      const { version, overview, fleet: next } = await ask<Status>("status", [["since", since]]);
      since = version;
      if (overview) setKnown({ version, overview });
      setFleet((last) => (JSON.stringify(last) === JSON.stringify(next) ? last : next));
      setFailure(undefined);
    }
    async function tick(): Promise<void> {
      const start = performance.now();
      if (!since || !document.hidden) await poll().catch((error: Error) => setFailure(error.message));
      timer = setTimeout(tick, pauseAfter(performance.now() - start));
    }
    void tick();
    return () => clearTimeout(timer);
  }, []);

  const overview = useMemo(() => known.overview && withFleet(known.overview, fleet), [known, fleet]);
  return { overview, version: known.version, failure };
}

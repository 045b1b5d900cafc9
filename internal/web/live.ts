// Keeps the dashboard's overview up to date, by polling the server's `status` endpoint. The server sends the overview
// only when its version has changed.
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Fleet, type Overview, type Status, withFleet } from "../inspect/overview/model.ts";
import { ask } from "./api.ts";
import { type Polled, repeat, unlessSame } from "./poll.ts";

/** Polls for as long as the component lives. It causes no render while nothing changes. */
export function useLive(): Polled<Overview> {
  const [known, setKnown] = useState<Overview>();
  // The proxies and controller replicas. They come with every answer, whatever the overview's version.
  const [fleet, setFleet] = useState<Fleet>({ proxies: [], others: [] });
  const [failure, setFailure] = useState<string>();

  useEffect(() => {
    let since = "";
    async function poll(): Promise<void> {
      const { version, overview, fleet: next } = await ask<Status>("status", [["since", since]]);
      since = version;
      if (overview) setKnown(overview);
      setFleet((last) => unlessSame(last, next));
      setFailure(undefined);
    }
    return repeat(() => poll().catch((error: Error) => setFailure(error.message)));
  }, []);

  const value = useMemo(() => known && withFleet(known, fleet), [known, fleet]);
  return { value, failure };
}

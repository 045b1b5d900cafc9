// Works out which items of the overview a search means. It takes names, hostnames, paths, ports and whole URLs.
import { type Item, itemsIn, type ListenerItem, type Overview, type RouteItem } from "../inspect/overview/model.ts";
import type { Query } from "./api.ts";

/** A hostname with a port or a path, or anything with a scheme. A namespace has no dot, so "shop/web" is no URL. */
const URL_LIKE = /^(?:(\w+):\/\/([^/:\s]+)|([\w-]+(?:\.[\w-]+)+|localhost)(?=:\d|\/))(?::(\d+))?(\S*)$/;

const MAX_URLS = 6;

/**
 * If the search is a URL, returns the query that asks the server which routes would serve it. Without a scheme, it stands for each
 * HTTP and HTTPS port.
 */
export function urlsOf(search: string, { listeners }: Overview): Query | undefined {
  const [url, scheme, , hostname, port, rest] = URL_LIKE.exec(search.trim()) ?? [];
  if (!url) return undefined;
  if (scheme) return [["url", url]];
  const urls = listeners
    .filter((listener) => listener.protocol.startsWith("HTTP") && (!port || listener.port === Number(port)))
    .map((listener) => `${listener.protocol.toLowerCase()}://${hostname}:${listener.port}${rest}`);
  return [...new Set(urls)].slice(0, MAX_URLS).map((each) => ["url", each]);
}

/** Returns the ids of the items that have every word of a search that is no URL. */
export function itemsMatching(overview: Overview, search: string): Set<string> {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const [first = ""] = words;
  const onPort = words.length === 1 ? itemsOnPort(overview, Number(/^:?(\d+)$/.exec(first)?.[1])) : [];
  if (onPort.length > 0) return new Set(onPort.map(({ id }) => id));

  const found = itemsIn(overview).filter((item) => words.every((word) => searchText(item).includes(word)));
  const isUnnamedHost = found.length === 0 && words.length === 1 && /^[\w-]+(\.[\w-]+)+$/.test(first);
  return new Set((isUnnamedHost ? routesForHost(overview, first) : found).map(({ id }) => id));
}

function searchText(item: Item & Partial<RouteItem & ListenerItem>): string {
  const { id, problems, hostname, hostnames = [], rules = [] } = item;
  return [id, hostname, ...hostnames, ...problems, ...rules.flatMap(({ matches }) => matches)].join(" ").toLowerCase();
}

/** Finds the listeners on a port, and the routes that have a backend on it. */
function itemsOnPort({ listeners, routes }: Overview, port: number): Item[] {
  const sendsThere = ({ rules }: RouteItem): boolean =>
    rules.some(({ shares }) => shares.some((share) => share.port === port));
  const listening = listeners.filter((listener) => listener.port === port);
  return listening.length > 0 ? listening : routes.filter(sendsThere);
}

/** Finds the routes that serve a hostname through a wildcard, or because they name none. */
function routesForHost({ listeners, routes }: Overview, hostname: string): Item[] {
  const covers = (wider = "*"): boolean => wider.startsWith("*") && hostname.endsWith(wider.slice(1));
  // A TCP or UDP listener knows no hostname.
  const covering = listeners.filter((each) => !["TCP", "UDP"].includes(each.protocol) && covers(each.hostname));
  const ids = new Set(covering.map(({ id }) => id));
  return routes.filter(
    ({ hostnames, listeners: attached }) =>
      attached.some((id) => ids.has(id)) && (hostnames.length === 0 || hostnames.some((each) => covers(each))),
  );
}

// All the ways in which an exchange through Postern may differ from a direct one. docs/behaviour.md has the same list.
import { expect } from "vitest";
import { CLIENT, type Fields, type Seen } from "./exchange.ts";

/** Each changes what was seen directly into what is expected through Postern. `proxied` may be changed to suit. */
type Difference = (direct: Seen, proxied: Seen) => void;

function remove(fields: Fields, names: RegExp): void {
  for (const name of Object.keys(fields)) if (names.test(name)) delete fields[name];
}

/** By the first column of the table in the docs. */
export const DIFFERENCES: Record<string, Difference> = {
  "The connection's own headers"(...both) {
    for (const { headers } of both.flatMap(({ request, response }) => [request, response]))
      remove(headers, /^(connection|keep-alive|transfer-encoding)$/);
  },
  "An empty body"(...both) {
    for (const { headers, body } of both.flatMap(({ request, response }) => [request, response]))
      if (body.startsWith("0 ") && headers["content-length"]?.[0] === "0") delete headers["content-length"];
  },
  "The path"({ request }) {
    const [, path, query] = /^([^?]*)(.*)$/.exec(request.target)!;
    const plain = path
      .replace(/%(2d|2e|3\d|[46][1-9a-f]|[57][0-9a]|5f|7e)/gi, decodeURIComponent)
      .replaceAll("\\", "/");
    const segments: string[] = [];
    for (const segment of plain
      .replace(/\/\.\.?$/, "$&/")
      .split("/")
      .slice(1)) {
      if (segment === "..") segments.pop();
      else if (segment !== ".") segments.push(segment.replace(/["<>^`{|}]/g, encodeURIComponent));
    }
    request.target = `/${segments.join("/")}${query}`;
  },
  "Repeated lines"(...both) {
    for (const { request, response } of both) {
      if (request.headers["cookie"]) request.headers["cookie"] = [request.headers["cookie"].join("; ")];
      for (const name of ["cache-control", "vary"])
        if (response.headers[name]) response.headers[name] = response.headers[name].join().split(",");
    }
  },
  "Names with `_`"({ request }) {
    remove(request.headers, /_/);
  },
  "Forwarding headers"({ request: { headers } }) {
    remove(headers, /^(x-forwarded-host|x-envoy-.*)$/);
    headers["x-forwarded-for"] = [[...(headers["x-forwarded-for"] ?? []), CLIENT].join()];
    headers["x-forwarded-proto"] = ["http"];
    headers["x-envoy-external-address"] = [CLIENT];
  },
  "`X-Request-ID`"({ request }) {
    request.headers["x-request-id"] ??= [expect.stringMatching(/^[\da-f-]{36}$/)];
  },
  "A request's trailers"({ request }) {
    remove(request.trailers, /^x-real-ip$/);
  },
  "1xx answers"({ response }) {
    response.interim.splice(1);
  },
  "`Date`"({ response }) {
    response.headers["date"] ??= [expect.stringMatching(/ GMT$/)];
  },
};

import type { RequestListener, ServerResponse } from "node:http";
import { pino } from "pino";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startIssuer, startLoopback } from "../../test/support/issuers.ts";
import { forThisTest, PATIENCE } from "../../test/support/postern.ts";
import { Graph } from "../collection/graph.ts";
import { Input } from "../collection/input.ts";
import type { Issuer, WantedIssuer } from "../table/resources.ts";
import { discover, endpointsIn } from "./discovery.ts";
import { ISSUER_TIMING, PER_NAMESPACE, watchIssuers } from "./issuers.ts";

const LONG = 600_000;

describe("an issuer's answer", () => {
  const ANSWERS: Record<string, RequestListener> = {
    "it answers with status 302": (_, response) => response.writeHead(302, { location: "/private" }).end("private"),
    "it answers with status 500": (_, response) => response.writeHead(500, "private").end("private"),
    "its answer is not JSON": (_, response) => response.end("private"),
    "its answer is over 256 KiB": (_, response) => response.write(" ".repeat(256 * 1024 + 1)),
    "its answer names another issuer, where even a final slash must match": (_, response) =>
      response.end('{"issuer": "private"}'),
    "the request fails with ECONNRESET": (_, response) => response.destroy(),
  };
  test.each(Object.keys(ANSWERS))("is refused, and not quoted, where %s", async (failure) => {
    const server = await forThisTest(startLoopback(ANSWERS[failure]!));
    expect(await discover({ url: `${server.url}/a/` }, new AbortController().signal, LONG)).toEqual({ failure });
    expect(server.asked).toEqual(["/a/.well-known/openid-configuration"]);
  });

  test("is not waited for without end", async () => {
    const server = await forThisTest(startLoopback((_, response) => response.write("{")));
    expect(await discover({ url: server.url }, new AbortController().signal, 100)).toEqual({
      failure: "it does not answer in time",
    });
  });

  const issuer = "https://id.test";
  const GOOD = {
    issuer,
    jwks_uri: "https://keys.test/k",
    token_endpoint: "https://id.test/t",
    end_session_endpoint: null,
  };
  test("gives only the endpoints that it has, as status will store them", () => {
    expect(endpointsIn(GOOD, issuer)).toStrictEqual({
      endpoints: { issuer, jwksURL: GOOD.jwks_uri, tokenURL: GOOD.token_endpoint },
    });
  });

  test.each([
    ["jwks_uri", undefined],
    ["jwks_uri", "http://keys.test/k"],
    ["token_endpoint", "http://id.test/t"],
    ["authorization_endpoint", ["https://id.test/a"]],
    ["end_session_endpoint", "https://id.test/\r\n"],
    ["token_endpoint", "https://id.test/".padEnd(3000, "a")],
  ])("over https must have a plain https URL as its %s", (name, value) => {
    expect(endpointsIn({ ...GOOD, [name]: value }, issuer)).toEqual({ failure: `its ${name} is not an https URL` });
  });
});

async function watching(timing: Partial<typeof ISSUER_TIMING> = {}) {
  const graph = new Graph();
  const [wanted, issuers] = [new Input<WantedIssuer>(graph, "wanted"), new Input<Issuer>(graph, "issuers")];
  await graph.start();
  const subscription = watchIssuers(wanted, issuers, pino({ enabled: false }), {
    ...ISSUER_TIMING,
    timeoutMs: LONG,
    ...timing,
  });
  onTestFinished(() => subscription.unsubscribe());
  return {
    graph,
    issuers,
    want: (namespace: string, url: string, isWanted = true) =>
      wanted.set(`${namespace} ${url}`, isWanted ? { namespace, url } : undefined),
    becomes: (url: string, expected: object | undefined) =>
      vi.waitFor(() => expect(issuers.get(url)).toEqual(expected), PATIENCE),
  };
}

const endpointsOf = (issuer: string) => ({ issuer, jwksURL: `${issuer}/keys` });

test("an issuer is asked again and again, and its last answer is kept while it fails", async () => {
  const [server, { want, becomes }] = [
    await forThisTest(startIssuer()),
    await watching({ refreshMs: 20, firstMs: 5, maxMs: 20 }),
  ];
  const endpoints = endpointsOf(server.url);
  want("a", server.url);
  await becomes(server.url, { endpoints });
  server.isDown = true;
  await becomes(server.url, { endpoints, failure: expect.any(String) });
  server.isDown = false;
  await becomes(server.url, { endpoints });
});

test("an issuer is asked once for all namespaces, and forgotten with the last", async () => {
  const [server, { graph, issuers, want, becomes }] = [await forThisTest(startIssuer()), await watching()];
  const known = { endpoints: endpointsOf(server.url) };
  for (const namespace of ["a", "b"]) want(namespace, server.url);
  await becomes(server.url, known);
  for (const namespace of ["a", "b", "c"]) want(namespace, server.url, namespace === "c");
  graph.flush();
  graph.flush();
  expect([issuers.get(server.url), server.asked.length]).toEqual([known, 1]);
  want("c", server.url, false);
  await becomes(server.url, undefined);
});

test("one namespace's silent issuers hold up no other's, and dropping them ends their requests", async () => {
  const held: ServerResponse[] = [];
  const silent = await forThisTest(startLoopback((_, response) => void held.push(response)));
  const [server, { want, becomes }] = [await forThisTest(startIssuer()), await watching()];
  const dead = Array.from({ length: 50 }, (_, index) => `${silent.url}/${index}`);
  for (const url of [...dead, server.url, `${server.url}/last`]) want("a", url);
  await vi.waitFor(() => expect(held).toHaveLength(PER_NAMESPACE), PATIENCE);
  want("b", server.url);
  await becomes(server.url, { endpoints: endpointsOf(server.url) });
  expect(held).toHaveLength(PER_NAMESPACE);

  for (const url of dead) want("a", url, false);
  await becomes(`${server.url}/last`, { endpoints: endpointsOf(`${server.url}/last`) });
  expect([held.length, server.asked.length]).toEqual([PER_NAMESPACE, 2]);
});

// Requests and responses as applications send them, the unusual ones included.
import type { Random } from "../support/awkward/random.ts";
import type { Exchange, Fields, Message } from "./exchange.ts";

const METHODS = ["GET", "GET", "HEAD", "POST", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"];
const RARE_METHODS = ["PROPFIND", "MKCOL", "REPORT", "PURGE", "SEARCH", "M-SEARCH", "LINK"];
/** Node's HTTP/1.1 server refuses these by itself. */
const EXTENSION_METHODS = ["BAN", "VERSION-CONTROL", "RPC_IN_DATA"];

const SEGMENTS = [
  "a Users v1.2 a%2Fb a%2fb a%5Cb a%20b a+b item;v=2 caf%C3%A9 caf%c3%a9".split(" "),
  "@scope a:b a=b&c !$'()*, [1] 100%25 %252F %zz ... .hidden".split(" "),
  ["", "", "x".repeat(2000)],
].flat();
const RESPELLED_SEGMENTS = [".", "..", "%2e%2E", "%7Eann", "%41", "a\\b", "{id}", "a|b"];
const QUERIES = ["a=1", "a=1&a=2", "q=a+b%20c", "next=//x/../y", "%41=%7e", "a[]=1;b", "", "?", 'j={"a":1}|^`\\'];

const VALUES = ["1", "a, b", 'W/"x;y"', "caf\xe9", "", "a\tb", "%REQ(host)%", "v".repeat(5000)];
const REQUEST_HEADERS: Fields = {
  accept: ["text/html, */*;q=0.8"],
  "accept-encoding": ["gzip, br"],
  authorization: ["Bearer abc.def"],
  "cache-control": ["no-cache"],
  "content-type": ["multipart/form-data; boundary=--x"],
  "content-encoding": ["gzip"],
  "if-none-match": ['"v1"'],
  origin: ["https://other.test"],
  range: ["bytes=0-9"],
  referer: ["https://other.test/a//b?c"],
  te: ["trailers"],
  traceparent: ["00-0123456789abcdef0123456789abcdef-0123456789abcdef-01"],
  "user-agent": ["app/1.0 (x; y)"],
  via: ["1.1 cache"],
  "x-request-id": ["order-4711"],
  "x-forwarded-for": ["203.0.113.7"],
  "x-forwarded-host": ["other.test"],
  "x-envoy-retry-on": ["5xx"],
  x_legacy: ["1"],
};
const RESPONSE_HEADERS: Fields = {
  "alt-svc": ['h3=":443"'],
  "cache-control": ["private", "max-age=60"],
  "content-encoding": ["br"],
  "content-type": ["text/html; charset=ISO-8859-1"],
  date: ["Tue, 01 Jan 2030 00:00:00 GMT"],
  etag: ['"v1"'],
  location: ["http://127.0.0.1:8080//next"],
  server: ["app/1.0"],
  vary: ["Accept", "Cookie"],
  "www-authenticate": ['Basic realm="a"', "Negotiate"],
  "x-request-id": ["of-the-backend"],
  x_legacy: ["1"],
};
const STATUSES = [200, 200, 200, 201, 204, 206, 207, 301, 304, 400, 401, 404, 418, 429, 500, 502, 503, 504, 599];
const SIZES = [0, 0, 1, 1000, 1000, 33_000, 200_000, 1_500_000];

function ownFields(random: Random, prefix: string): Fields {
  const field = () => [`${prefix}${random.below(20)}`, random.some(2, () => random.pick(VALUES))];
  return Object.fromEntries(random.some(3, field));
}

function message(random: Random, usual: Fields, mayHaveBody: boolean): Message {
  const size = mayHaveBody ? random.pick(SIZES) : 0;
  const isStreamed = mayHaveBody && random.chance(0.5);
  const headers = Object.fromEntries(Object.entries(usual).filter(() => random.chance(0.25)));
  return {
    headers: { ...headers, ...ownFields(random, "x-app-") },
    body: Buffer.alloc(size, Buffer.from(Array.from({ length: 61 }, () => random.below(256)))),
    trailers: isStreamed && random.chance(0.5) ? ownFields(random, "x-sum-") : {},
    isStreamed,
  };
}

export function generateExchange(random: Random, anyMethod: boolean): Exchange {
  const unusual = anyMethod && random.chance(0.5) ? EXTENSION_METHODS : RARE_METHODS;
  const method = random.pick(random.chance(0.25) ? unusual : METHODS);
  const path = random.some(4, () => `/${random.pick(random.chance(0.08) ? RESPELLED_SEGMENTS : SEGMENTS)}`).join("");
  const request = message(random, REQUEST_HEADERS, !["HEAD", "TRACE"].includes(method) && random.chance(0.7));
  const cookies = () => Array.from({ length: random.pick([1, 3, 150]) }, (_, index) => `c${index}=${random.below(99)}`);
  if (random.chance(0.3)) request.headers["cookie"] = cookies();
  // With Expect, Node's HTTP/1.1 client writes the headers as UTF-8.
  const isAscii = !JSON.stringify(request.headers).includes("\xe9");
  if (request.body.length > 0 && isAscii && random.chance(0.3)) request.headers["expect"] = ["100-continue"];

  if (Object.keys(request.trailers).length > 1) request.trailers["x-real-ip"] = ["203.0.113.7"];

  const status = random.pick(STATUSES);
  const response = message(random, RESPONSE_HEADERS, ![204, 304].includes(status) && method !== "HEAD");
  if (random.chance(0.3)) response.headers["set-cookie"] = cookies().map((each) => `${each}; Path=/; HttpOnly`);
  return {
    request: { ...request, method, target: path + (random.chance(0.5) ? `?${random.pick(QUERIES)}` : "") },
    response: { ...response, status, earlyHint: random.chance(0.15) ? "</site.css>; rel=preload" : undefined },
  };
}

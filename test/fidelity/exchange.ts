// One request and its response, as a client and a backend of either HTTP version send and see them.
import { createHash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import type { AddressInfo } from "node:net";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";

/** For a client at 127.0.0.1, Envoy would give its own address. */
export const CLIENT = "127.0.0.2";

export type Version = "HTTP/1.1" | "HTTP/2";

/** By name in small letters, with a value for each line. */
export type Fields = Record<string, string[]>;

export interface Message {
  readonly headers: Fields;
  readonly body: Buffer;
  readonly trailers: Fields;
  /** Without a Content-Length. */
  readonly isStreamed: boolean;
}

export interface Exchange {
  readonly request: Message & { readonly method: string; readonly target: string };
  readonly response: Message & { readonly status: number; readonly earlyHint?: string };
}

interface SeenMessage {
  headers: Fields;
  /** Its length and hash. */
  body: string;
  trailers: Fields;
}

/** What the backend saw of the request, and the client of the response. */
export interface Seen {
  request: SeenMessage & { method: string; target: string };
  response: SeenMessage & { status: number; interim: string[] };
}

function fieldsOf(lines: readonly string[] = []): Fields {
  const fields: Fields = {};
  for (let at = 0; at < lines.length; at += 2) (fields[lines[at].toLowerCase()] ??= []).push(lines[at + 1]);
  return fields;
}

/** HTTP/2 has the method, the path, the host and the status among the headers. */
function withoutPseudoHeaders({ ":authority": host, ...fields }: Fields): Fields {
  return Object.fromEntries(Object.entries({ ...(host && { host }), ...fields }).filter(([name]) => name[0] !== ":"));
}

async function digestOf(stream: Readable): Promise<string> {
  const body = await buffer(stream);
  return `${body.length} ${createHash("sha256").update(body).digest("hex")}`;
}

const flat = (fields: Fields) =>
  Object.fromEntries(Object.entries(fields).map(([name, values]) => [name, values.length > 1 ? values : values[0]]));

function headersOf({ headers, body, isStreamed }: Message, version: Version) {
  const ofStream = version === "HTTP/1.1" ? { "transfer-encoding": "chunked" } : {};
  return { ...flat(headers), ...(isStreamed ? ofStream : body.length > 0 && { "content-length": body.length }) };
}

const hasTrailers = ({ trailers }: Message) => Object.keys(trailers).length > 0;

/** Answers each request as the exchange that is being played says. */
export async function startPlayer(version: Version) {
  let playing: { exchange: Exchange; seen?: Seen["request"] };
  async function answer(request: http.IncomingMessage, response: http.ServerResponse) {
    const current = playing;
    const body = await digestOf(request);
    current.seen = {
      method: request.method!,
      target: request.url!,
      headers: withoutPseudoHeaders(fieldsOf(request.rawHeaders)),
      body,
      trailers: fieldsOf(request.rawTrailers),
    };
    const wanted = current.exchange.response;
    if (wanted.earlyHint) response.writeEarlyHints({ link: wanted.earlyHint });
    response.sendDate = false;
    if (hasTrailers(wanted)) response.addTrailers(flat(wanted.trailers));
    response.writeHead(wanted.status, headersOf(wanted, version));
    response.end(request.method === "HEAD" ? undefined : wanted.body);
  }
  const server =
    version === "HTTP/2"
      ? http2.createServer({ maxHeaderListPairs: 1000 }, answer as never)
      : http.createServer({ maxHeaderSize: 128 * 1024 }, answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: "127.0.0.1",
    port: (server.address() as AddressInfo).port,
    /** Sends the exchange's request to `port`, which leads here. */
    async play(exchange: Exchange, client: Version, port: number, host: string): Promise<Seen> {
      playing = { exchange };
      const response = await (client === "HTTP/2" ? overHttp2 : overHttp1)(exchange.request, port, host);
      if (!playing.seen) throw new Error(`The backend got no request, and the client got ${response.status}.`);
      return { request: playing.seen, response };
    },
    stop: () => void server.close(),
  };
}

async function overHttp1(sent: Exchange["request"], port: number, host: string): Promise<Seen["response"]> {
  const request = http.request({
    host: "127.0.0.1",
    localAddress: CLIENT,
    port,
    method: sent.method,
    path: sent.target,
    headers: { host, ...headersOf(sent, "HTTP/1.1") },
    agent: false,
    maxHeaderSize: 128 * 1024,
  });
  const interim: string[] = [];
  request.on("information", ({ statusCode, headers }) => interim.push(`${statusCode} ${headers.link ?? ""}`));
  const finish = () => (request.addTrailers(flat(sent.trailers)), request.end(sent.body));
  if (sent.headers["expect"]) request.once("continue", finish);
  else finish();
  const [response] = (await once(request, "response")) as [http.IncomingMessage];
  const body = await digestOf(response);
  const [headers, trailers] = [response.rawHeaders, response.rawTrailers].map(fieldsOf);
  return { status: response.statusCode!, interim, headers, body, trailers };
}

async function overHttp2(sent: Exchange["request"], port: number, host: string): Promise<Seen["response"]> {
  const session = http2.connect(`http://127.0.0.1:${port}`, { maxHeaderListPairs: 1000, localAddress: CLIENT });
  try {
    const endStream = !sent.isStreamed && sent.body.length === 0;
    const stream = session.request(
      { ":method": sent.method, ":path": sent.target, ":authority": host, ...headersOf(sent, "HTTP/2") },
      { endStream, waitForTrailers: hasTrailers(sent) },
    );
    const interim: string[] = [];
    let trailers: Fields = {};
    stream.on("headers", (headers) => interim.push(`${headers[":status"]} ${headers["link"] ?? ""}`));
    stream.on("trailers", (_, _flags, lines?: string[]) => (trailers = fieldsOf(lines)));
    stream.on("wantTrailers", () => stream.sendTrailers(flat(sent.trailers)));
    if (sent.headers["expect"]) stream.once("continue", () => stream.end(sent.body));
    else if (!endStream) stream.end(sent.body);
    const [{ ":status": status }, , lines] = await once(stream, "response");
    const body = await digestOf(stream);
    return { status, interim, headers: withoutPseudoHeaders(fieldsOf(lines)), body, trailers };
  } finally {
    session.destroy();
  }
}

// Makes one HTTP GET over a connection that is already open. Commands use it to reach the admin port of a Postern
// replica or of an Envoy, often through a port-forward (port-forward.ts).
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";

/** An HTTP response, read in full. */
export interface Answer {
  readonly status: number;
  readonly body: string;
}

const DEADLINE_SECONDS = 60;

/**
 * Sends a GET for `path`, reads the whole response and closes the connection. A response that is cut short is an error.
 */
export async function getOver(connection: Duplex, path: string, headers: Record<string, string> = {}): Promise<Answer> {
  const signal = AbortSignal.timeout(DEADLINE_SECONDS * 1000);
  try {
    if (connection.errored) throw connection.errored;
    const request = get({
      path,
      // Were the server to close first, the kubelet could end the port-forward with some of the answer unsent.
      headers: { ...headers, connection: "keep-alive" },
      createConnection: () => connection,
      signal,
    });
    const [response] = (await once(request, "response")) as [IncomingMessage];
    // An error after the headers also reaches whoever reads the response.
    request.on("error", () => {});
    return { status: response.statusCode ?? 500, body: await text(response) };
  } catch (cause) {
    throw signal.aborted ? new Error(`no complete answer in ${DEADLINE_SECONDS} s`, { cause }) : cause;
  } finally {
    connection.destroy();
  }
}

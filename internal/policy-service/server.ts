// The policy service's server for the passwords that Envoy cannot check: it says whether a password fits a bcrypt, MD5 or crypt hash.
// A proxy sends both (xds/encode/access/passwords.lua), so the service needs no configuration and no controller. It runs
// inside `postern run`, and as a Deployment of its own in a cluster.
import { hash, timingSafeEqual } from "node:crypto";
import http, { type IncomingMessage, type Server, type ServerResponse } from "node:http";
import https from "node:https";
import { classifyHash } from "../ir/policy-service.ts";
import type { ServiceKeys } from "./keys.ts";
import { PasswordChecker, type Verdict } from "./passwords.ts";

const STATUSES: Record<Verdict, number> = { right: 204, wrong: 401, busy: 503 };

/** Longer than the proxies keep an idle connection, so that the service never closes one just as it is used. */
const KEEP_ALIVE_MS = 60_000;

/** Makes the server, which answers only requests with `token`. It speaks TLS if it is given keys. */
export function createPolicyServer(token: string, keys?: ServiceKeys): Server {
  const checker = new PasswordChecker();
  const expected = hash("sha256", `Bearer ${token}`, "buffer");

  async function statusFor({ url, headers }: IncomingMessage): Promise<number> {
    if (!timingSafeEqual(hash("sha256", headers.authorization ?? "", "buffer"), expected)) return 403;
    const [namespace = "", passwordHash = "", password = ""] = ["x-namespace", "x-hash", "x-password"].map((name) =>
      headers[name]?.toString(),
    );
    const format = classifyHash(passwordHash);
    if (url !== "/password" || !format || format.isTooCostly) return 400;
    return STATUSES[
      await checker.check(namespace, {
        kind: format.kind,
        hash: passwordHash,
        password: Buffer.from(password, "base64"),
      })
    ];
  }

  function answer(request: IncomingMessage, response: ServerResponse): void {
    void statusFor(request).then((status) => response.writeHead(status).end());
  }

  const server = keys ? https.createServer({ cert: keys.cert, key: keys.key }, answer) : http.createServer(answer);
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  return server.on("close", () => void checker.stop());
}

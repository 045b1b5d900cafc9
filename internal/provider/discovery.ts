// Makes one OpenID Connect Discovery request, which asks an issuer for the URLs of its login, token and key endpoints.
// issuers.ts decides when. A policy's author chooses the address and reads the failure in the policy's status, so no
// failure quotes anything that the server sent: that would let them read from servers that only Postern can reach.
import { get as httpGet, type IncomingMessage } from "node:http";
import { get as httpsGet } from "node:https";
import type { IssuerEndpoints } from "../../api/v1alpha1/traffic-policy.ts";
import type { Issuer, IssuerRequest } from "../table/resources.ts";
import { lookupWithoutLocal, OnlyLocalAddresses } from "./checked-lookup.ts";

const MAX_BYTES = 256 * 1024;
const MAX_URL_LENGTH = 2048;

/** For each field of the discovery document that is used, its name in `IssuerEndpoints`. */
const ENDPOINTS = {
  authorization_endpoint: "authorizationURL",
  token_endpoint: "tokenURL",
  end_session_endpoint: "endSessionURL",
  jwks_uri: "jwksURL",
} as const;

/** Fetches and checks an issuer's discovery document. Resolves with the endpoints or the failure, and never rejects. */
export async function discover(
  { url: issuer, refusesLocal }: IssuerRequest,
  stopped: AbortSignal,
  timeoutMs: number,
): Promise<Issuer> {
  const request = new AbortController();
  const abort = (): void => request.abort();
  const timer = setTimeout(abort, timeoutMs);
  stopped.addEventListener("abort", abort);
  try {
    const url = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
    const response = await get(new URL(url), !!refusesLocal, request.signal);
    if (response.statusCode !== 200) return { failure: `it answers with status ${response.statusCode}` };
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response as AsyncIterable<Uint8Array>) {
      size += chunk.length;
      if (size > MAX_BYTES) return { failure: `its answer is over ${MAX_BYTES / 1024} KiB` };
      chunks.push(chunk);
    }
    return endpointsIn(JSON.parse(new TextDecoder().decode(Buffer.concat(chunks))), issuer);
  } catch (error) {
    if (error instanceof SyntaxError) return { failure: "its answer is not JSON" };
    if (request.signal.aborted) return { failure: "it does not answer in time" };
    if (error instanceof OnlyLocalAddresses)
      return {
        failure:
          "its host resolves to a loopback or link-local address, which needs allowLocalAddresses in the operator's externalHosts.issuers",
      };
    const { code } = error as NodeJS.ErrnoException;
    return { failure: `the request fails${code ? ` with ${code}` : ""}` };
  } finally {
    clearTimeout(timer);
    stopped.removeEventListener("abort", abort);
    abort();
  }
}

/** Sends a GET, and follows no redirect. It has a connection of its own, since another's address may be unchecked. */
function get(url: URL, refusesLocal: boolean, signal: AbortSignal): Promise<IncomingMessage> {
  const options = {
    signal,
    agent: false,
    lookup: refusesLocal ? lookupWithoutLocal : undefined,
    headers: { accept: "application/json", "accept-encoding": "identity", "user-agent": "postern" },
  };
  const send = url.protocol === "https:" ? httpsGet : httpGet;
  return new Promise((resolve, reject) => send(url, options, resolve).on("error", reject));
}

/**
 * Checks a parsed discovery document, and returns its endpoints or what is wrong. If the issuer's URL is https, every
 * endpoint must be too.
 */
export function endpointsIn(document: Readonly<Record<string, unknown>> | null, issuer: string): Issuer {
  if (document?.["issuer"] !== issuer)
    return { failure: "its answer names another issuer, where even a final slash must match" };
  const schemes = /^https:/i.test(issuer) ? ["https"] : ["http", "https"];
  const printableUrl = new RegExp(`^(${schemes.join("|")})://[!-~]+$`);
  const endpoints: IssuerEndpoints = { issuer };
  for (const [name, field] of Object.entries(ENDPOINTS)) {
    const url = document[name] ?? "";
    // Only the keys are required: an issuer of tokens for machines has no login.
    if (url === "" && field !== "jwksURL") continue;
    if (typeof url !== "string" || url.length > MAX_URL_LENGTH || !printableUrl.test(url) || !URL.canParse(url))
      return { failure: `its ${name} is not an ${schemes.join(" or ")} URL` };
    endpoints[field] = url;
  }
  return { endpoints };
}

// Resolves a backendRef that names an XBackend, the Gateway API's experimental kind for an external hostname or a set of
// pods. ../xbackends.ts has already checked the object itself. What is left depends on the protocol of the reference.
import type { Read } from "../../../collection/derive.ts";
import { type Backend, typeInName, withoutDots } from "../../../ir/backend.ts";
import { Problem } from "../../../object/problem.ts";
import { keyOf } from "../../../object/ref.ts";
import { EXPERIMENTAL_GROUP } from "../../../table/resources.ts";
import {
  type BackendInputs,
  type BackendKind,
  backendNotFound,
  type BackendRequest,
  isHttp,
  unusableBackend,
  wrongProtocol,
} from "./kind.ts";

/** The backend kind for XBackends. */
export const X_BACKEND: BackendKind = {
  group: EXPERIMENTAL_GROUP,
  kind: "XBackend",
  nameWithArticle: "an XBackend",
  resolve: resolveXBackend,
};

function resolveXBackend(inputs: BackendInputs, read: Read, request: BackendRequest): Backend | Problem {
  const { ref, protocol: requested } = request;
  const key = keyOf(ref);
  const xBackend = read.get(inputs.xBackends, key)?.value;
  if (!xBackend) return backendNotFound(request);
  if (xBackend instanceof Problem)
    return unusableBackend(request, "InvalidBackend", `which cannot be used: ${xBackend.message}`);

  const protocol = agreeOnProtocol(requested, xBackend.protocol);
  if (!protocol) return wrongProtocol(request);
  // An XBackend has TLS settings of its own, so a BackendTLSPolicy that targets it is a mistake, and it gets no traffic.
  const tls = inputs.tlsPolicies.valueFor(read, ref) ? "refused" : xBackend.tls;
  // A Service's cluster is named namespace/name/port. The 0 takes the port's place, so the two kinds never clash.
  const baseName = `${withoutDots(key)}/0`;
  return {
    ...xBackend,
    name: `${baseName}/${protocol}-xbackend-${typeInName(xBackend.target)}`,
    baseName,
    protocol,
    tls,
  };
}

/** Gives the protocol to speak, or undefined if the one that the XBackend declares cannot serve the reference. */
function agreeOnProtocol(
  requested: Backend["protocol"],
  declared: Backend["protocol"] | undefined,
): Backend["protocol"] | undefined {
  if (requested === "udp") return undefined;
  // A TCP or TLS stream is passed on as bytes, so any declared protocol will do. Only HTTP routes need to agree.
  if (!isHttp(requested) || !declared) return requested;
  const lacksHttp2 = requested === "h2c" && declared === "http1";
  return isHttp(declared) && !lacksHttp2 ? declared : undefined;
}

// Says how the xDS server's TLS port authenticates a stream, and lists the reasons for which a stream is refused. The
// implementation that checks a pod's ServiceAccount token is in xds/security.
import { status } from "@grpc/grpc-js";
import type { Observable } from "rxjs";

/** Decides which Gateway's resources a stream may read, and for how long. */
export interface Authenticator {
  /**
   * Emits the key of the token's Gateway once, as "namespace/name". It fails with a `Refusal` if the token is not
   * valid, and also at any later time when it stops being valid.
   */
  admit(token: string): Observable<string>;
}

/** The gRPC status and the message for each reason. The reasons are also the labels of `postern_xds_refusals_total`. */
const REFUSALS = {
  "not-ready": [status.UNAVAILABLE, "Postern has not read all its resources yet"],
  "no-token": [status.UNAUTHENTICATED, "the stream has no bearer token"],
  malformed: [status.UNAUTHENTICATED, "the token is not a projected ServiceAccount token"],
  "wrong-audience": [status.UNAUTHENTICATED, "the token is for another audience"],
  expired: [status.UNAUTHENTICATED, "the token has expired"],
  lapsed: [status.UNAUTHENTICATED, "the token has expired since the stream began"],
  rejected: [status.UNAUTHENTICATED, "the API server does not accept the token"],
  "unknown-account": [status.PERMISSION_DENIED, "the ServiceAccount is not that of a Gateway"],
  revoked: [status.PERMISSION_DENIED, "the ServiceAccount is no longer that of this Gateway"],
  busy: [status.UNAVAILABLE, "too many tokens are under review"],
  "review-failed": [status.UNAVAILABLE, "the token could not be reviewed"],
  "too-many-names": [status.RESOURCE_EXHAUSTED, "the stream names more than 32 MiB of resources of one type"],
  stalled: [status.RESOURCE_EXHAUSTED, "the proxy has stopped reading its stream, or answering it"],
} as const;

export type RefusalReason = keyof typeof REFUSALS;

export const REFUSAL_REASONS = Object.keys(REFUSALS) as readonly RefusalReason[];

/** Why a stream was turned away or ended. The peer is told the code and the message; the cause is only for the log. */
export class Refusal extends Error {
  readonly code: status;

  constructor(
    readonly reason: RefusalReason,
    override readonly cause?: string,
  ) {
    const [code, message] = REFUSALS[reason];
    super(message);
    this.code = code;
  }
}

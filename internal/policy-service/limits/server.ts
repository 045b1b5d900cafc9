// The policy service's server for shared rate limits. It speaks Envoy's rate limit protocol, over gRPC. Each call describes
// its limit (xds/encode/access/shared-limit.ts), so the server needs no configuration and no controller. A call's token
// is good for the policies of one namespace on one Gateway.
import { timingSafeEqual } from "node:crypto";
import type { Duplex } from "node:stream";
import { promisify } from "node:util";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { type sendUnaryData, Server, ServerCredentials, type ServerUnaryCall, status } from "@grpc/grpc-js";
import {
  type RateLimitRequest,
  RateLimitRequestSchema,
  type RateLimitResponse,
  RateLimitResponse_Code as Code,
  RateLimitResponseSchema,
} from "../../../api/envoy/envoy/service/ratelimit/v3/rls_pb.ts";
import { LIMIT_STATE_HEADER, limitToken, type SharedLimit } from "../../ir/shared-limits.ts";
import type { Counts } from "./counts.ts";
import { judge, type Verdict } from "./judge.ts";

type Call = ServerUnaryCall<RateLimitRequest, RateLimitResponse>;

const METHOD = "/envoy.service.ratelimit.v3.RateLimitService/ShouldRateLimit";

/** A proxy sends one descriptor for each value of a limit's header, and at most this many. */
const MAX_DESCRIPTORS = 4;

/** These bound a limit's numbers, as TrafficPolicy's schema does. */
const MAX_NUMBER = 1_000_000_000;
const MAX_SECONDS = 86_400;

export interface LimitServer {
  /** Serves a connection, which is decrypted already. */
  readonly accept: (connection: Duplex) => void;
  /** Ends every connection, once its calls are answered. */
  drain(): Promise<void>;
  /** Ends every connection at once. */
  close(): void;
}

export function createLimitServer(limitKey: string, counts: Counts): LimitServer {
  function answer({ request, metadata }: Call, reply: sendUnaryData<RateLimitResponse>): void {
    const limit = parseLimit(request.domain);
    if (!limit || request.descriptors.length > MAX_DESCRIPTORS) return reply({ code: status.INVALID_ARGUMENT });
    const given = Buffer.from(String(metadata.get("authorization")));
    const expected = Buffer.from(`Bearer ${limitToken(limitKey, limit)}`);
    if (given.length !== expected.length || !timingSafeEqual(given, expected))
      return reply({ code: status.PERMISSION_DENIED });

    // A descriptor's earlier entries only say that it applies.
    const clients = request.descriptors.map(({ entries }) => `${entries.at(-1)?.key}=${entries.at(-1)?.value}`);
    judge(counts, limit, clients).then(
      (verdict) => reply(null, responseFor(verdict, limit)),
      () => reply({ code: status.UNAVAILABLE, details: "the store of rate limits cannot be used" }),
    );
  }

  const server = new Server({
    "grpc.max_receive_message_length": 16 * 1024,
    // A proxy keeps its connection, so without this a new replica would get no calls.
    "grpc.max_connection_age_ms": 5 * 60_000,
    "grpc.max_connection_age_grace_ms": 10_000,
  });
  server.register<RateLimitRequest, RateLimitResponse>(
    METHOD,
    answer,
    (response) => Buffer.from(toBinary(RateLimitResponseSchema, response)),
    (bytes) => fromBinary(RateLimitRequestSchema, bytes),
    "unary",
  );
  return {
    accept: server.createConnectionInjector(ServerCredentials.createInsecure()).injectConnection,
    drain: promisify(server.tryShutdown.bind(server)),
    close: () => server.forceShutdown(),
  };
}

function parseLimit(domain: string): SharedLimit | undefined {
  try {
    const limit = JSON.parse(domain) as SharedLimit;
    const { gateway, namespace, name, requests, seconds, burst } = limit;
    const isValid =
      [gateway, namespace, name].every((text) => typeof text === "string") &&
      [requests, seconds, burst].every((number) => Number.isInteger(number) && number > 0 && number <= MAX_NUMBER) &&
      seconds <= MAX_SECONDS;
    return isValid ? limit : undefined;
  } catch {
    return undefined;
  }
}

function responseFor({ isAdmitted, remaining, reset }: Verdict, { burst }: SharedLimit): RateLimitResponse {
  const responseHeadersToAdd = [{ key: LIMIT_STATE_HEADER, value: `${burst} ${remaining} ${reset}` }];
  if (!isAdmitted) responseHeadersToAdd.push({ key: "retry-after", value: String(reset) });
  return create(RateLimitResponseSchema, { overallCode: isAdmitted ? Code.OK : Code.OVER_LIMIT, responseHeadersToAdd });
}

// What a policy's access rules and rate limits cost a proxy, in bytes.
import type { CheckpointDefinition } from "../policy/traffic/checkpoints.ts";
import { KIB } from "./budget.ts";

/** Its internal listener, and the cluster that leads there. */
const CHECKPOINT = 90 * KIB;
const ADDRESS_RANGE = 700;
const API_KEY = 500;
const TEXT_BYTE = 7;

export function checkpointWeight({ ip, basicAuth, apiKeys, jwt }: CheckpointDefinition): number {
  const ranges = (ip?.allow?.length ?? 0) + (ip?.deny.length ?? 0);
  const text = (basicAuth?.users.length ?? 0) + (typeof jwt?.jwks === "string" ? jwt.jwks.length : 0);
  return CHECKPOINT + ADDRESS_RANGE * ranges + API_KEY * (apiKeys?.keys.length ?? 0) + TEXT_BYTE * text;
}

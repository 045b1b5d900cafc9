// Keeps a copy of the public keys with which the API server signs ServiceAccount tokens. offline-check.ts uses them to
// verify a proxy's token while the API server is down, so they are fetched ahead of need.
import { createLocalJWKSet, type JSONWebKeySet, jwtVerify } from "jose";
import type { Logger } from "pino";
import { defer, map, repeat, retry, type Subscription, timer } from "rxjs";
import { type BackoffLimits, backoffMs } from "../../kube/backoff.ts";
import type { KubeClient } from "../../kube/client.ts";

const PATH = "/openid/v1/jwks";
const REFRESH_MS = 60_000;
const BACKOFF: BackoffLimits = { firstMs: 1000, maxMs: REFRESH_MS };
/** The tolerance for a token's times. Kubernetes allows as much between its clock and the issuer's. */
const CLOCK_SKEW_SECONDS = 60;

/** The API server's token keys, as last read. There are none until `follow` has fetched them. */
export class IssuerKeys {
  #keys: ReturnType<typeof createLocalJWKSet> | undefined;

  /** Keeps the keys up to date while subscribed. A failure leaves those that were last read. */
  follow(client: KubeClient, log: Logger): Subscription {
    return defer(() => client.getPath<JSONWebKeySet>(PATH, "application/jwk-set+json"))
      .pipe(
        map((keys) => createLocalJWKSet(keys)),
        retry({
          delay: (error, failures) => {
            if (failures === 1 && !this.#keys) {
              log.warn(
                { path: PATH, error: String(error) },
                "cannot read the API server's token keys. If it goes away, only tokens that it has accepted here are admitted",
              );
            }
            return timer(backoffMs(BACKOFF, failures, error));
          },
        }),
        repeat({ delay: REFRESH_MS }),
      )
      .subscribe((keys) => {
        if (!this.#keys) log.debug("read the API server's token keys");
        this.#keys = keys;
      });
  }

  /** Whether one of the keys signed the token, and the token is within its period of validity. */
  async verify(token: string): Promise<boolean> {
    if (!this.#keys) return false;
    return jwtVerify(token, this.#keys, { clockTolerance: CLOCK_SKEW_SECONDS }).then(
      () => true,
      () => false,
    );
  }
}

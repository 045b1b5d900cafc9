// Admits a proxy by its ServiceAccount token. The API server vouches for the account, and its UID names the Gateway.
// While the API server does not answer, the replica judges the token itself, and has it reviewed as soon as it can.
import { setTimeout as sleep } from "node:timers/promises";
import {
  catchError,
  defer,
  EMPTY,
  filter,
  first,
  from,
  map,
  merge,
  mergeMap,
  type Observable,
  of,
  repeat,
  retry,
  timer,
} from "rxjs";
import type { Collection } from "../../collection/collection.ts";
import { type BackoffLimits, backoffMs } from "../../kube/backoff.ts";
import type { KubeClient } from "../../kube/client.ts";
import type { ApiResource, KubeObject } from "../../kube/object.ts";
import { type Gatekeeper, Refusal } from "../server/gatekeeper.ts";
import type { IssuerKeys } from "./issuer-keys.ts";
import { type KnownProxies, OfflineCheck } from "./offline-check.ts";
import { type Claims, readClaims } from "./token.ts";

export const XDS_AUDIENCE = "postern.dev/xds";

/** The limit for each account keeps a flood in one Gateway's name from shutting out the others. */
export const REVIEWS_IN_FLIGHT = { total: 64, perAccount: 8 };

/** A review that takes longer than this is not waited for, if the token can be judged without it. */
const PATIENCE_MS = 1000;
const BACKOFF: BackoffLimits = { firstMs: 500, maxMs: 30_000 };
/** A timer overflows at 24.8 days, and a token can last longer. */
const LONGEST_WAIT_MS = 60 * 60 * 1000;

const TOKEN_REVIEWS: ApiResource = {
  group: "authentication.k8s.io",
  versions: ["v1"],
  kind: "TokenReview",
  plural: "tokenreviews",
  namespaced: false,
};

interface TokenReview extends KubeObject {
  readonly status?: {
    readonly authenticated?: boolean;
    readonly audiences?: readonly string[];
    readonly user?: { readonly uid?: string };
  };
}

export function tokenGatekeeper(client: KubeClient, proxies: KnownProxies, keys: IssuerKeys): Gatekeeper {
  return new TokenGatekeeper(client, proxies.accounts, new OfflineCheck(proxies, keys));
}

class TokenGatekeeper implements Gatekeeper {
  readonly #reviewing = new Set<{ readonly accountUid: string }>();

  constructor(
    private readonly client: KubeClient,
    private readonly accounts: Collection<string>,
    private readonly offline: OfflineCheck,
  ) {}

  admit(token: string): Observable<string> {
    return defer(() => {
      const claims = this.#screen(token);
      const review = this.#review(token, claims);
      return from(this.#isGenuine(token, claims, review)).pipe(
        mergeMap((isGenuine) => {
          if (!isGenuine) throw new Refusal("rejected");
          const gateway = this.accounts.get(claims.accountUid);
          if (gateway === undefined) throw new Refusal("unknown-account");
          return merge(
            of(gateway),
            this.#lateRejection(token, claims, review),
            this.#revocation(claims, gateway),
            this.#expiry(token, claims),
          );
        }),
      );
    });
  }

  /** An answer from the API server always decides. */
  async #isGenuine(token: string, claims: Claims, review: Promise<boolean>): Promise<boolean> {
    const answer = await Promise.race([review.catch(() => undefined), sleep(PATIENCE_MS, undefined, { ref: false })]);
    return answer ?? ((await this.offline.passes(token, claims)) || review);
  }

  /** Refuses what no review could admit. */
  #screen(token: string): Claims {
    const claims = readClaims(token);
    if (!claims) throw new Refusal("malformed");
    if (!claims.audiences.includes(XDS_AUDIENCE)) throw new Refusal("wrong-audience");
    if (claims.expiresAt <= Date.now()) throw new Refusal("expired");
    if (this.accounts.get(claims.accountUid) === undefined) throw new Refusal("unknown-account");
    return claims;
  }

  /** Whether the API server confirms the claimed account, for our audience. Throws if there is no answer. */
  async #review(token: string, claims: Claims): Promise<boolean> {
    const { accountUid } = claims;
    const ofAccount = [...this.#reviewing].filter((each) => each.accountUid === accountUid);
    if (this.#reviewing.size >= REVIEWS_IN_FLIGHT.total || ofAccount.length >= REVIEWS_IN_FLIGHT.perAccount) {
      throw new Refusal("busy");
    }
    const slot = { accountUid };
    this.#reviewing.add(slot);
    try {
      const { status } = await this.client.create<TokenReview>(TOKEN_REVIEWS, {
        apiVersion: "authentication.k8s.io/v1",
        metadata: { name: "" },
        spec: { token, audiences: [XDS_AUDIENCE] },
      });
      // An authenticator that knows nothing of audiences ignores ours, and leaves it out of the answer.
      const isForUs = status?.audiences?.includes(XDS_AUDIENCE) === true;
      const isAccepted = status?.authenticated === true && isForUs && status.user?.uid === accountUid;
      await this.offline.record(token, claims, isAccepted);
      return isAccepted;
    } catch (cause) {
      // Something on the way may quote the request in its error.
      throw new Refusal("review-failed", (cause as Error).message.replaceAll(/eyJ[\w.-]+/g, "[token]"));
    } finally {
      this.#reviewing.delete(slot);
    }
  }

  /** Asks until the API server answers. */
  #reviewPatiently(token: string, claims: Claims): Observable<boolean> {
    return defer(() => this.#review(token, claims)).pipe(
      retry({ delay: (error, failures) => timer(backoffMs(BACKOFF, failures, error)) }),
    );
  }

  /** Ends a stream that was admitted before its review was answered, if the answer is no. */
  #lateRejection(token: string, claims: Claims, review: Promise<boolean>): Observable<never> {
    return from(review).pipe(
      catchError((error) =>
        timer(backoffMs(BACKOFF, 1, error)).pipe(mergeMap(() => this.#reviewPatiently(token, claims))),
      ),
      mergeMap((isGenuine) => {
        if (!isGenuine) throw new Refusal("rejected");
        return EMPTY;
      }),
    );
  }

  #revocation({ accountUid }: Claims, gateway: string): Observable<never> {
    return this.accounts.changes.pipe(
      filter(() => this.accounts.get(accountUid) !== gateway),
      map(() => {
        throw new Refusal("revoked");
      }),
    );
  }

  /** Waits until the API server answers a review, whatever it says: before that, the proxy could not get back in. */
  #expiry(token: string, claims: Claims): Observable<never> {
    return defer(() => timer(Math.min(Math.max(claims.expiresAt - Date.now(), 0), LONGEST_WAIT_MS))).pipe(
      repeat(),
      first(() => claims.expiresAt <= Date.now()),
      mergeMap(() => this.#reviewPatiently(token, claims)),
      map(() => {
        throw new Refusal("lapsed");
      }),
    );
  }
}

// Authenticates the xDS streams of Envoy pods by their ServiceAccount tokens. A TokenReview confirms the account, and
// the account's UID says which Gateway's configuration the stream may read. While the API server does not answer, this
// controller replica checks the token itself (offline-check.ts), and has it reviewed as soon as it can. A stream is
// ended when that late review fails, when its account is no longer the Gateway's, or when its token expires.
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
import { type Authenticator, Refusal } from "../server/authentication.ts";
import type { IssuerKeys } from "./issuer-keys.ts";
import { type KnownProxies, OfflineCheck } from "./offline-check.ts";
import { type Claims, readClaims } from "./token.ts";

/** The audience of the token that is projected into proxy pods. A token for any other audience is refused. */
export const XDS_AUDIENCE = "postern.dev/xds";

/**
 * How many TokenReviews may be under way. The limit per account keeps a flood in one Gateway's name
 * from shutting out others.
 */
export const REVIEWS_IN_FLIGHT = { total: 64, perAccount: 8 };

/** A review that takes longer than this is not waited for, if the token can be judged without it. */
const REVIEW_WAIT_MS = 1000;
const BACKOFF: BackoffLimits = { firstMs: 500, maxMs: 30_000 };
/** The longest single wait for a token's expiry. A timer overflows at 24.8 days, and a token can last longer. */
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

/**
 * Makes the authenticator for the xDS server's TLS port.
 * `proxies` says which accounts and pods belong to which Gateway.
 */
export function tokenAuthenticator(client: KubeClient, proxies: KnownProxies, keys: IssuerKeys): Authenticator {
  return new TokenAuthenticator(client, proxies.accounts, new OfflineCheck(proxies, keys));
}

class TokenAuthenticator implements Authenticator {
  /** One entry for each review under way. */
  readonly #reviewing = new Set<{ readonly accountUid: string }>();

  constructor(
    private readonly client: KubeClient,
    /** The key of the Gateway that each proxy ServiceAccount belongs to, by the account's UID. */
    private readonly accounts: Collection<string>,
    private readonly offline: OfflineCheck,
  ) {}

  /** Emits the key of the token's Gateway once, and fails with a `Refusal` as soon as the token is not valid. */
  admit(token: string): Observable<string> {
    return defer(() => {
      const claims = this.#readPlausibleClaims(token);
      const review = this.#review(token, claims);
      return from(this.#isGenuine(token, claims, review)).pipe(
        mergeMap((isGenuine) => {
          if (!isGenuine) throw new Refusal("rejected");
          const gateway = this.accounts.get(claims.accountUid);
          if (gateway === undefined) throw new Refusal("unknown-account");
          return merge(
            of(gateway),
            this.#failIfRejectedLater(token, claims, review),
            this.#failOnRevocation(claims, gateway),
            this.#failOnExpiry(token, claims),
          );
        }),
      );
    });
  }

  /**
   * Whether to accept a token now. A prompt answer to its review decides. Without one, the offline check may accept it,
   * and otherwise the review is awaited after all.
   */
  async #isGenuine(token: string, claims: Claims, review: Promise<boolean>): Promise<boolean> {
    const answer = await Promise.race([
      review.catch(() => undefined),
      sleep(REVIEW_WAIT_MS, undefined, { ref: false }),
    ]);
    if (answer !== undefined) return answer;
    if (await this.offline.passes(token, claims)) return true;
    return review;
  }

  /** Reads a token's claims, and throws a `Refusal` if no review could lead to its being accepted. */
  #readPlausibleClaims(token: string): Claims {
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
    const ofAccount = [...this.#reviewing].filter((slot) => slot.accountUid === accountUid);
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
      // An HTTP proxy before the API server may quote the request in its error. A JWT begins with "eyJ",
      // so that is redacted.
      throw new Refusal("review-failed", (cause as Error).message.replaceAll(/eyJ[\w.-]+/g, "[token]"));
    } finally {
      this.#reviewing.delete(slot);
    }
  }

  /** Repeats the review, with backoff, until the API server answers. */
  #reviewUntilAnswered(token: string, claims: Claims): Observable<boolean> {
    return defer(() => this.#review(token, claims)).pipe(
      retry({ delay: (error, failures) => timer(backoffMs(BACKOFF, failures, error)) }),
    );
  }

  /** Ends a stream that was admitted before its review was answered, if the answer is no. */
  #failIfRejectedLater(token: string, claims: Claims, review: Promise<boolean>): Observable<never> {
    return from(review).pipe(
      catchError((error) =>
        timer(backoffMs(BACKOFF, 1, error)).pipe(mergeMap(() => this.#reviewUntilAnswered(token, claims))),
      ),
      mergeMap((isGenuine) => {
        if (!isGenuine) throw new Refusal("rejected");
        return EMPTY;
      }),
    );
  }

  /** Ends a stream when its ServiceAccount is deleted, or no longer belongs to its Gateway. */
  #failOnRevocation({ accountUid }: Claims, gateway: string): Observable<never> {
    return this.accounts.changes.pipe(
      filter(() => this.accounts.get(accountUid) !== gateway),
      map(() => {
        throw new Refusal("revoked");
      }),
    );
  }

  /**
   * Ends a stream once its token has expired, so that the proxy reconnects with a new one. It first waits until the API
   * server answers a review, whatever the answer is: before that, the proxy could not get back in.
   */
  #failOnExpiry(token: string, claims: Claims): Observable<never> {
    return defer(() => timer(Math.min(Math.max(claims.expiresAt - Date.now(), 0), LONGEST_WAIT_MS))).pipe(
      repeat(),
      first(() => claims.expiresAt <= Date.now()),
      mergeMap(() => this.#reviewUntilAnswered(token, claims)),
      map(() => {
        throw new Refusal("lapsed");
      }),
    );
  }
}

// Decides how many of its requests one proxy reports while someone watches. It reports all of them until that would be more than
// its allowance, and then one in 2, 4, 8 and so on. That bounds the cost to the proxy and to Postern, whatever the traffic.
import { mapValues } from "es-toolkit";
import { type Sampling, STATUS_CLASSES, type StatusClass } from "../logged-request.ts";

/** How a proxy's allowance is divided. */
const SHARES: Readonly<Record<StatusClass, number>> = { successes: 0.5, clientErrors: 0.25, serverErrors: 0.25 };

/** A rate is not worked out over a shorter time than this, since reports come in batches. */
const SHORTEST_MS = 50;

export class Sampler {
  #sampling: Sampling;
  /** The reports that have come since `#since`. */
  #counts = mapValues(SHARES, () => 0);
  #since: number;

  constructor(oneIn: number, now: number) {
    this.#sampling = mapValues(SHARES, () => powerOfTwo(oneIn));
    this.#since = now;
  }

  /** It is the same object for as long as it does not change. */
  get sampling(): Sampling {
    return this.#sampling;
  }

  count(statusClass: StatusClass): void {
    this.#counts[statusClass]++;
  }

  /** Forgets the counts, which were made under another sampling. */
  restart(now: number): void {
    this.#counts = mapValues(SHARES, () => 0);
    this.#since = now;
  }

  /**
   * Thins a class as soon as it has used up a second's allowance. After a whole second, it also takes more of a class that has used
   * under a quarter. `allowance` is in reports a second.
   */
  adjust(allowance: number, now: number): void {
    const seconds = Math.max(now - this.#since, SHORTEST_MS) / 1000;
    const next = mapValues(this.#sampling, (oneIn, statusClass) => {
      const used = this.#counts[statusClass] / (allowance * SHARES[statusClass]);
      if (used > Math.max(1, seconds)) return powerOfTwo((oneIn * used) / seconds);
      return seconds >= 1 && used / seconds < 0.25 ? powerOfTwo((2 * oneIn * used) / seconds) : oneIn;
    });
    if (STATUS_CLASSES.some((each) => next[each] !== this.#sampling[each])) this.#sampling = next;
    if (seconds >= 1) this.restart(now);
  }
}

/** Rounds up, and stays within what a share in millionths can say. */
function powerOfTwo(least: number): number {
  return 2 ** Math.min(Math.max(0, Math.ceil(Math.log2(least))), 16);
}

import { expect, test } from "vitest";
import { Sampler } from "./sampler.ts";

/** Plays traffic in steps of 50 ms. Returns the sampling and the number of reports at the end of each second. */
function play(successesPerSecond: readonly number[], allowance: number) {
  const sampler = new Sampler(1, 0);
  let [now, owed] = [0, 0];
  return successesPerSecond.map((rate) => {
    let reports = 0;
    for (let step = 0; step < 20; step++) {
      const before = sampler.sampling;
      for (owed += rate / 20 / before.successes; owed >= 1; owed--, reports++) sampler.count("successes");
      sampler.adjust(allowance, (now += 50));
      if (sampler.sampling !== before) sampler.restart(now);
    }
    return { ...sampler.sampling, reports };
  });
}

test("traffic within the allowance is reported whole", () => {
  expect(play([900, 900, 0, 900], 2000).map(({ successes }) => successes)).toEqual([1, 1, 1, 1]);
});

test("a flood is thinned within its first second, only in its own class, and no longer than it lasts", () => {
  const seconds = play([30_000, 30_000, 30_000, 30_000, 100, 100, 100], 2000);
  expect(seconds.map(({ successes }) => successes)).toEqual([32, 32, 32, 32, 32, 1, 1]);
  expect(seconds[0]!.reports).toBeLessThan(2500);
  expect(Math.max(...seconds.slice(1).map(({ reports }) => reports))).toBeLessThanOrEqual(1000);
  expect(seconds.map(({ serverErrors }) => serverErrors)).toEqual(seconds.map(() => 1));
});

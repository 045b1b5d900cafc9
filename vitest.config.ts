import { defineConfig } from "vitest/config";

const slow = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 30_000, interval: 25 } } };

const inCluster = {
  // The files share one cluster and one controller.
  fileParallelism: false,
  testTimeout: 300_000,
  hookTimeout: 300_000,
  expect: { poll: { timeout: 90_000, interval: 100 } },
};

export default defineConfig({
  test: {
    allowOnly: false,
    projects: [
      {
        test: {
          name: "unit",
          include: ["{api,internal}/**/*.test.ts", "test/{golden,deploy,conformance,support}/**/*.test.ts"],
          testTimeout: 120_000,
        },
      },
      { test: { name: "integration", include: ["test/integration/**/*.test.ts"], ...slow } },
      {
        test: {
          name: "soak",
          include: ["test/soak/*.test.ts"],
          // Each file loads the machine, and would disturb what another measures.
          fileParallelism: false,
          ...slow,
          testTimeout: 4 * 60 * 60_000,
        },
      },
      { test: { name: "bench", include: ["test/bench/*.bench.ts"], fileParallelism: false, testTimeout: 60 * 60_000 } },
      { test: { name: "package", include: ["test/package/*.test.ts"], ...slow, testTimeout: 600_000 } },
      { test: { name: "e2e", include: ["test/e2e/*.test.ts"], ...inCluster } },
      { test: { name: "e2e-ipv6", include: ["test/e2e/ipv6/*.test.ts"], ...inCluster } },
    ],
  },
});

import { defineConfig } from "vitest/config";

const slow = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 30_000, interval: 25 } } };

export default defineConfig({
  test: {
    allowOnly: false,
    projects: [
      { test: { name: "unit", include: ["internal/**/*.test.ts", "test/golden/*.test.ts"], testTimeout: 120_000 } },
      { test: { name: "integration", include: ["test/integration/**/*.test.ts"], ...slow } },
      { test: { name: "package", include: ["test/package/*.test.ts"], ...slow, testTimeout: 600_000 } },
    ],
  },
});

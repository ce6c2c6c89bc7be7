// The checks that install the package. They need the npm registry, so `npm test` leaves them out.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/package/**/*.test.ts"],
    globalSetup: "test/package/install.ts",
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});

import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

/** Tests against real servers. The first run installs them, and they are heavy enough to take turns. */
export default defineConfig({
  test: {
    ...base.test,
    include: ["test/services/**/*.test.ts"],
    exclude: ["test/services/shared/**"],
    fileParallelism: false,
    hookTimeout: 900_000,
  },
});

import { defineConfig } from "vitest/config";
import base from "../../../vitest.config.ts";

/** The shared warehouse's own tests, and the embedded one's again on it. `npm run test:shared` gives them a network. */
export default defineConfig({
  test: {
    ...base.test,
    include: [
      "test/services/shared/*.test.ts",
      "test/statements/writes/{data-changes,definitions,races,transactions}.test.ts",
    ],
    exclude: [],
    globalSetup: ["test/support/build.ts", "test/services/shared/servers.ts"],
    fileParallelism: false,
  },
});

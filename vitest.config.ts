import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/services/**"],
    globalSetup: "test/support/build.ts",
    // Most tests wait for other processes much of the time.
    maxWorkers: 3,
    // Loading the engine and warming it up again would take most files longer than their tests do.
    isolate: false,
    unstubEnvs: true,
    // Each running kernel statement holds one of libuv's threads.
    env: { UV_THREADPOOL_SIZE: "64", SKEIN_VALIDATE_PLANS: "1" },
    expect: { poll: { timeout: 60_000 } },
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});

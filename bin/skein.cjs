#!/usr/bin/env node
// Each running kernel statement holds one of libuv's threads, and the pool's size is fixed at its first use.
process.env.UV_THREADPOOL_SIZE ??= "64";
require("../dist/cli.cjs");

import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../dist/library.cjs";
import { temporaryFolder } from "../support/temporary-folder.ts";

test("more streams than there are slots can be left half read, and be finished later", async () => {
  const etc = temporaryFolder({ "config.properties": "query.max-concurrent-queries=1" });
  const db = await open({ etc, data: join(etc, "data") });
  onTestFinished(() => db.close());
  const streams = [1, 2, 3].map(() => db.stream("SELECT rpad(o_clerk, 800, 'x') FROM tpch.tiny.orders"));
  for (const stream of streams) await stream.next();
  expect((await db.query("SELECT count(*) n FROM tpch.tiny.nation")).rows).toEqual([{ n: 25n }]);
  for (const stream of streams) {
    let rows = 1;
    for await (const _ of stream) rows++;
    expect(rows).toBe(15_000);
  }
});

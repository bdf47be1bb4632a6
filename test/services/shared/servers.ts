import { startPostgres } from "../servers/databases.ts";
import { startSeaweedFs } from "../servers/seaweedfs.ts";

/** One PostgreSQL and one S3 for all the test files, where `newSharedWarehouse` finds them. */
export async function setup({ provide }) {
  const [postgres, s3] = await Promise.all([startPostgres(), startSeaweedFs("skein")]);
  const url = new URL(postgres.url);
  url.username = postgres.properties["connection-user"];
  url.password = encodeURIComponent(postgres.properties["connection-password"]);
  provide("sharedServers", { postgres: url.href, s3: s3.properties, bucket: "skein" });
  return () => Promise.all([postgres.stop(), s3.stop()]);
}

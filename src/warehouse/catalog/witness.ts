/**
 * The number of the latest commit is also kept outside the metadata, so that metadata which has lost commits is noticed.
 * It is the name of a file among the tables' own. A name cannot be torn, and copying older files back does not replace it.
 */
import { Mutex } from "async-mutex";
import { reportFailure } from "../../config/background-failures.ts";
import { SkeinError } from "../../types/errors.ts";
import type { WarehouseFiles } from "../files/warehouse-files.ts";

export const WITNESS = /^commit-(\d+)\.witness$/;

const keyOf = (commit: number): string => `commit-${commit}.witness`;

const RECOVERY =
  'Nothing has been changed. Put the latest metadata back, or restore a backup, or run "skein check --accept-loss" to go ' +
  "on with what is left, which keeps the other files in quarantine";

/** The metadata lacks commits, or may. Retrying does not help: someone must choose how to recover. */
export class CommitsLost extends SkeinError {}

export const lostCommitsError = (problem: string): SkeinError =>
  new CommitsLost("STORAGE_ERROR", `${problem}. ${RECOVERY}`);

/** `metadata` says where the metadata is. */
export function requireNotBehind(metadata: string, latest: number, acknowledged: number): void {
  if (latest >= acknowledged) return;
  const lost = latest + 1 === acknowledged ? `commit ${acknowledged}` : `commits ${latest + 1} to ${acknowledged}`;
  throw lostCommitsError(`The warehouse has lost ${lost}: ${metadata} is damaged, incomplete or an older copy`);
}

export class Witness {
  private readonly files: WarehouseFiles;
  private readonly mutex = new Mutex();
  /** The commits that had a witness at the last `read`, in order. */
  private listed: readonly number[] = [];
  private recorded: number | undefined;
  private wanted = -1;

  constructor(files: WarehouseFiles) {
    this.files = files;
  }

  /** The latest commit that is known to have been made. Read it before the metadata, which it then cannot be ahead of. */
  async read(): Promise<number | undefined> {
    const names = await this.files.list("");
    this.listed = names.flatMap((name) => WITNESS.exec(name)?.slice(1).map(Number) ?? []).sort((a, b) => a - b);
    return this.listed.at(-1);
  }

  missingError(metadata: string): SkeinError {
    return lostCommitsError(
      `${this.files.describe("commit-N.witness")} is missing, so nothing shows whether ${metadata} has every commit`,
    );
  }

  /** Records `latest`, and removes the older witnesses that the last `read` found. */
  async takeOver(latest: number): Promise<void> {
    this.recorded = this.listed.at(-1);
    await this.record(latest);
    for (const stale of this.listed.slice(0, -1))
      await this.files.remove(keyOf(stale)).catch(reportFailure("clean-up"));
  }

  /** Commits that wait here together share one write. */
  record(commit: number): Promise<void> {
    this.wanted = Math.max(this.wanted, commit);
    return this.mutex.runExclusive(async () => {
      const { recorded, wanted } = this;
      if (recorded !== undefined && recorded >= commit) return;
      await this.files.mark(keyOf(wanted), recorded === undefined ? undefined : keyOf(recorded));
      this.recorded = wanted;
    });
  }

  /** Waits for the writes under way, and makes up for any that failed. */
  async flush(): Promise<void> {
    if (this.wanted >= 0) await this.record(this.wanted);
  }
}

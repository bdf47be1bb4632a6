/** A promise beside what was measured, for a terminal. */
import type { Verification } from "../../advisor/answer/verification.ts";
import { escapeControls } from "../../client/terminal-text.ts";
import { formatBytes } from "../../config/units.ts";

const DEFAULT_WIDTH = 120;
const COLUMN_WIDTH = 8;

const bytesText = (bytes: number | null): string => (bytes === null ? "not run" : formatBytes(bytes));

function verdict({ bytesPromised, bytesMeasured }: Verification): string[] {
  if (bytesPromised === null || bytesMeasured === null) return [];
  const ratio = bytesPromised > 0 ? `, which is ${(bytesMeasured / bytesPromised).toFixed(2)} times that` : "";
  return ["", `Promised: ${formatBytes(bytesPromised)}. Measured: ${formatBytes(bytesMeasured)}${ratio}.`];
}

export function verificationText(verification: Verification, width = DEFAULT_WIDTH): string {
  const { appliedAt, nodes, notes, queries } = verification;
  const row = (cells: readonly (string | number)[], sql: string): string =>
    [...`${cells.map((cell) => String(cell).padStart(COLUMN_WIDTH)).join(" ")}  ${sql}`].slice(0, width).join("");
  const table = [
    "",
    "Bytes that one run of each statement moves:",
    row(["line", "runs", "before", "promised", "measured"], "statement"),
    ...queries.map(({ line, runs, bytesBefore, bytesPromised, bytesMeasured, sql }) =>
      row([line ?? "", runs, ...[bytesBefore, bytesPromised, bytesMeasured].map(bytesText)], sql),
    ),
  ];
  const lines = [
    `The advice for ${nodes} nodes was applied at ${appliedAt}`,
    ...notes.map((note) => `  - ${note}`),
    ...(queries.length > 0 ? table : []),
    ...verdict(verification),
  ];
  return escapeControls(`${lines.join("\n")}\n`);
}

import type { StageRecord } from "../../types/query-records.ts";

export interface GridCell {
  /** The last stage is in row 0, and each stage is below all that read it. */
  readonly row: number;
  readonly column: number;
  /** The columns of the stages that feed it. */
  readonly span: number;
}

/** Lays the stages out as a tree. One that several read stands under the first of them. */
export function layOut(stages: readonly Pick<StageRecord, "id" | "inputs">[]): Map<number, GridCell> {
  // A stage reads only stages of a lower number.
  const lastFirst = stages.toSorted((a, b) => b.id - a.id);
  const inputsOf = new Map(stages.map(({ id, inputs }) => [id, inputs.map(({ stage }) => stage)]));
  const rows = new Map<number, number>();
  for (const { id, inputs } of lastFirst) {
    for (const { stage } of inputs) rows.set(stage, Math.max(rows.get(stage) ?? 0, (rows.get(id) ?? 0) + 1));
  }
  const cells = new Map<number, GridCell>();
  let columns = 0;
  const place = (id: number): void => {
    if (cells.has(id)) return;
    const column = columns;
    for (const input of inputsOf.get(id) ?? []) place(input);
    columns = Math.max(columns, column + 1);
    cells.set(id, { row: rows.get(id) ?? 0, column, span: columns - column });
  };
  for (const { id } of lastFirst) place(id);
  return cells;
}

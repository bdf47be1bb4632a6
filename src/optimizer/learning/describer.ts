import { fingerprint, isVolatile } from "../../plan/expression-traits.ts";
import type { PlanNode, Reference, Scan, Values } from "../../plan/nodes.ts";
import { describeJoin } from "./describe-joins.ts";
import { describeUnary, describeUnion } from "./describe-operators.ts";
import { hashText } from "./hashes.ts";
import { renumberRows, renumberTerm } from "./row-sets.ts";
import { relationOver, remember, type Subplan, type TableState } from "./subplan.ts";
import { areKnown, type ColumnTerms } from "./terms.ts";

const MAX_VALUES = 200;

export interface SubplanSources {
  table(scan: Scan): TableState | undefined;
  readonly shared: ReadonlyMap<number, PlanNode>;
  readonly stages?: ReadonlyMap<number, Subplan | undefined>;
}

function describeScan({ fields }: Scan, table: TableState): Subplan {
  const scanned = relationOver([], table.id, (id) => {
    const field = fields.find(({ column }) => column.id === id)?.field;
    return field === undefined ? undefined : hashText(field);
  });
  return { ...scanned, tables: [table] };
}

function describeValues({ columns, rows }: Values): Subplan | undefined {
  if (rows.length * columns.length > MAX_VALUES || rows.flat().some(isVolatile)) return undefined;
  return relationOver([], hashText(rows.map((row) => row.map(fingerprint).join()).join(";")), (id) => {
    const position = columns.findIndex((column) => column.id === id);
    return position < 0 ? undefined : position;
  });
}

/** Each reader has relations of its own, unless it keeps the columns, which only one can. */
function describeReader(fields: Reference["fields"], input: Subplan): Subplan {
  const salt = fields.find(({ column, source }) => column.id !== source.id)?.column.id;
  if (salt === undefined) return input;
  const column: ColumnTerms = remember((id) => {
    const source = fields.find((field) => field.column.id === id)?.source;
    const term = source && input.column(source.id);
    return term && renumberTerm(term, salt);
  });
  return { ...input, rows: renumberRows(input.rows, salt), column };
}

/** Gives the subplan of any node; `undefined` if its rows are volatile, or come from a table without a known version. */
export class Describer {
  private readonly sources: SubplanSources;
  private readonly known = new WeakMap<PlanNode, Subplan | undefined>();

  constructor(sources: SubplanSources) {
    this.sources = sources;
  }

  of(node: PlanNode): Subplan | undefined {
    if (!this.known.has(node)) this.known.set(node, this.describe(node));
    return this.known.get(node);
  }

  private describe(node: PlanNode): Subplan | undefined {
    switch (node.kind) {
      case "scan": {
        const table = this.sources.table(node);
        return table && describeScan(node, table);
      }
      case "values":
        return describeValues(node);
      case "reference": {
        const tree = this.sources.shared.get(node.shared);
        const input = tree && this.of(tree);
        return input && describeReader(node.fields, input);
      }
      case "remote": {
        const input = this.sources.stages?.get(node.stage);
        return input && describeReader(node.fields, input);
      }
      case "join": {
        const left = this.of(node.left);
        const right = left && this.of(node.right);
        return left && right && describeJoin(node, left, right);
      }
      case "union": {
        const inputs = node.branches.map(({ input }) => this.of(input));
        return areKnown(inputs) ? describeUnion(node, inputs) : undefined;
      }
      case "recursion":
      case "workingTable":
        return undefined;
      default: {
        const input = this.of(node.input);
        return input && describeUnary(node, input);
      }
    }
  }
}

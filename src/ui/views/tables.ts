import { pluralize } from "../../config/units.ts";
import { quoteIdentifier } from "../../sql/quoting.ts";
import { button, type Child, h } from "../dom.ts";
import { createLiveView, type ViewContext } from "../view.ts";
import { heading, placeholder, skewText, sum, workerBars } from "../widgets.ts";

type Spread = Record<"schema" | "table" | "diststyle" | "rows_per_worker", string>;

const SPREAD_SQL = `
  SELECT "schema", "table", diststyle, rows_per_worker FROM warehouse.gp_toolkit.table_spread ORDER BY "schema", "table"`;

const EXAMPLE = "CREATE TABLE orders AS SELECT * FROM tpch.tiny.orders DISTRIBUTED BY (o_orderkey)";

/** Redshift's name for a distribution, in words. */
function distributionText(style: string): string {
  const [, automatic] = /^AUTO\((.*)\)$/s.exec(style) ?? [];
  if (automatic !== undefined) return `${distributionText(automatic)} (automatic)`;
  return style.startsWith("KEY(") ? `Hashed on ${style.slice(4, -1)}` : style === "ALL" ? "Replicated" : "Random";
}

function card({ schema, table, diststyle, rows_per_worker }: Spread): HTMLElement {
  const shares: number[] = JSON.parse(rows_per_worker);
  const isReplicated = diststyle === "ALL" || diststyle === "AUTO(ALL)";
  const rows = isReplicated ? (shares[0] ?? 0) : sum(shares);
  return h(
    "article",
    { class: "card" },
    h(
      "div",
      { class: "line" },
      h("h2", {}, [schema, table].map(quoteIdentifier).join(".")),
      h("span", { class: "number" }, pluralize(rows, "row")),
    ),
    h("div", { class: "line muted" }, h("span", {}, distributionText(diststyle)), !isReplicated && skewText(shares)),
    workerBars(shares),
  );
}

export function tablesView({ client, signal, edit }: ViewContext): HTMLElement[] {
  async function draw(): Promise<Child> {
    const tables: Spread[] = await client.lookUp(SPREAD_SQL, signal);
    if (tables.length > 0) return h("div", { class: "cards" }, tables.map(card));
    return placeholder(
      "The warehouse has no tables that you can read. ",
      button("Show me how to make one", () => edit(EXAMPLE)),
    );
  }
  const view = createLiveView(signal, draw);
  return [heading("Tables", button("Refresh", view.refresh, { class: "end" })), view.element];
}

/** Orders and their lines. An order works its lines out again to get its status and total. */
import { quotient } from "../../kernel/generators.ts";
import { INTEGER } from "../../types/sql-type.ts";
import {
  type Amount,
  category,
  comment,
  date,
  dayOf,
  money,
  numberedName,
  oneOf,
  plus,
  type RandomSource,
  randomSourceOf,
  whole,
} from "./columns.ts";
import { retailPrice, SUPPLIERS_OF_PART, supplierOf } from "./dimensions.ts";
import { type GeneratedTable, INDEX, type Scale, serial } from "./table.ts";
import { INSTRUCTIONS, PRIORITIES, SHIP_MODES } from "./vocabulary.ts";

const MAX_LINES = 7;
const LAST_ORDER_DAY = dayOf("1998-08-02");
/** What has not shipped by this day is open. */
const TODAY = dayOf("1995-06-17");

/** Every seven orders have each number of lines once, so the size of lineitem is known without making it. */
const lineCount = (order: string): string => `((3 * ${order} + ${quotient(order, MAX_LINES)}) % ${MAX_LINES} + 1)`;

function totalLines(orders: number): number {
  const rounds = Math.floor(orders / MAX_LINES);
  let lines = (rounds * MAX_LINES * (MAX_LINES + 1)) / 2;
  for (let order = rounds * MAX_LINES; order < orders; order++) lines += ((3 * order + rounds) % MAX_LINES) + 1;
  return lines;
}

/** Only the first 8 of every 32 keys are used. */
const orderKey = (order: string, orders: number): Amount => ({
  sql: `(${quotient(`${order} + 1`, 8)} * 32 + (${order} + 1) % 8)`,
  min: 1,
  max: Math.floor(orders / 8) * 32 + (orders % 8),
  distinct: orders,
});

const orderDay = (order: string): Amount => randomSourceOf(6, order)(0, LAST_ORDER_DAY);

interface Line {
  readonly part: Amount;
  readonly quantity: Amount;
  /** In cents. */
  readonly price: Amount;
  /** In percent. */
  readonly discount: Amount;
  readonly tax: Amount;
  readonly shipDay: Amount;
  /** For the columns that the order does not need. */
  readonly roll: RandomSource;
}

/** `number` counts from 0. */
function lineOf(order: string, number: string, { parts }: Scale): Line {
  const roll = randomSourceOf(8, `${order} * ${MAX_LINES} + ${number}`);
  const part = roll(1, parts);
  const quantity = roll(1, 50);
  const unit = retailPrice(part);
  const price = {
    sql: `(${quantity.sql} * ${unit.sql})`,
    min: unit.min,
    max: quantity.max * unit.max,
    choices: quantity.max * (unit.choices ?? parts),
  };
  const shipDay = plus(orderDay(order), roll(1, 121));
  return { part, quantity, price, discount: roll(0, 10), tax: roll(0, 8), shipDay, roll };
}

/** After discount and with tax, to the nearest cent. */
const charge = ({ price, discount, tax }: Line): string =>
  quotient(`${price.sql} * (100 - ${discount.sql}) * (100 + ${tax.sql}) + 5000`, 10_000);

export function orders(scale: Scale): GeneratedTable {
  const roll = randomSourceOf(7, INDEX);
  const lines = Array.from({ length: MAX_LINES }, (_, number) => lineOf(INDEX, String(number), scale));
  const sumOfLines = (term: (line: Line) => string): string =>
    `(${lines.map((line, number) => `CASE WHEN ${lineCount(INDEX)} > ${number} THEN ${term(line)} ELSE 0 END`).join(" + ")})`;
  const openLines = sumOfLines(({ shipDay }) => `CASE WHEN ${shipDay.sql} > ${TODAY} THEN 1 ELSE 0 END`);
  const status = `CASE ${openLines} WHEN 0 THEN 'F' WHEN ${lineCount(INDEX)} THEN 'O' ELSE 'P' END`;
  const { price } = lineOf(INDEX, "0", scale);
  const total = { sql: sumOfLines(charge), min: price.min * 0.9, max: Math.ceil(price.max * 1.08) * MAX_LINES };
  // Every third customer has no orders.
  const buyers = (scale.customers * 2) / 3;
  const buyer = roll(0, buyers - 1).sql;
  return {
    prefix: "o",
    rows: scale.orders,
    columns: {
      orderkey: whole(orderKey(INDEX, scale.orders)),
      custkey: whole({
        sql: `(${quotient(`3 * ${buyer}`, 2)} + 1)`,
        min: 1,
        max: scale.customers - 1,
        choices: buyers,
      }),
      orderstatus: category(1, status, { F: 0.487, O: 0.487, P: 0.026 }),
      totalprice: money(total),
      orderdate: date(orderDay(INDEX)),
      orderpriority: oneOf(15, PRIORITIES, roll),
      clerk: numberedName(15, "Clerk", roll(1, scale.clerks)),
      shippriority: whole({ sql: "0", min: 0, max: 0 }, INTEGER),
      comment: comment(79, 19, 78, roll),
    },
  };
}

export function lineitem(scale: Scale): GeneratedTable {
  const order = quotient(INDEX, MAX_LINES);
  const number = `(${INDEX} % ${MAX_LINES})`;
  const { part, quantity, price, discount, tax, shipDay, roll } = lineOf(order, number, scale);
  const receiptDay = plus(shipDay, roll(1, 30));
  const returned = `CASE WHEN ${receiptDay.sql} > ${TODAY} THEN 'N' WHEN ${roll(0, 1).sql} = 0 THEN 'R' ELSE 'A' END`;
  return {
    prefix: "l",
    rows: totalLines(scale.orders),
    indexes: scale.orders * MAX_LINES,
    where: `${number} < ${lineCount(order)}`,
    columns: {
      orderkey: whole(orderKey(order, scale.orders)),
      partkey: whole(part),
      suppkey: whole(supplierOf(part.sql, roll(0, SUPPLIERS_OF_PART - 1).sql, scale.suppliers)),
      linenumber: whole(serial(number, MAX_LINES), INTEGER),
      quantity: money({ sql: `100 * ${quantity.sql}`, min: 100, max: 100 * quantity.max, distinct: quantity.max }),
      extendedprice: money(price),
      discount: money(discount),
      tax: money(tax),
      returnflag: category(1, returned, { A: 0.247, N: 0.506, R: 0.247 }),
      linestatus: category(1, `CASE WHEN ${shipDay.sql} > ${TODAY} THEN 'O' ELSE 'F' END`, { F: 0.5, O: 0.5 }),
      shipdate: date(shipDay),
      commitdate: date(plus(orderDay(order), roll(30, 90))),
      receiptdate: date(receiptDay),
      shipinstruct: oneOf(25, INSTRUCTIONS, roll),
      shipmode: oneOf(10, SHIP_MODES, roll),
      comment: comment(44, 10, 43, roll),
    },
  };
}

/** The tables that orders refer to. */
import { itemAt, quotient } from "../../kernel/generators.ts";
import { INTEGER } from "../../types/sql-type.ts";
import {
  type Amount,
  address,
  comment,
  type GeneratedColumn,
  listColumn,
  money,
  numberedName,
  oneOf,
  phone,
  plus,
  type RandomSource,
  randomSourceOf,
  text,
  whole,
} from "./columns.ts";
import { type GeneratedTable, INDEX, type Scale, serial } from "./table.ts";
import { BRANDS, COLORS, CONTAINERS, MANUFACTURERS, NATIONS, PART_TYPES, REGIONS, SEGMENTS } from "./vocabulary.ts";

export const SUPPLIERS_OF_PART = 4;
const NATION_COUNT = Object.keys(NATIONS).length;

export function region(): GeneratedTable {
  return {
    prefix: "r",
    rows: REGIONS.length,
    columns: {
      regionkey: whole(serial(INDEX, REGIONS.length, 0)),
      name: listColumn(25, REGIONS, INDEX),
      comment: comment(152, 31, 115, randomSourceOf(0, INDEX)),
    },
  };
}

export function nation(): GeneratedTable {
  return {
    prefix: "n",
    rows: NATION_COUNT,
    columns: {
      nationkey: whole(serial(INDEX, NATION_COUNT, 0)),
      name: listColumn(25, Object.keys(NATIONS), INDEX),
      regionkey: whole(serial(itemAt(Object.values(NATIONS), INDEX), REGIONS.length, 0)),
      comment: comment(152, 31, 114, randomSourceOf(1, INDEX)),
    },
  };
}

/** What suppliers and customers have in common. */
function contact(title: string, key: Amount, roll: RandomSource): Record<string, GeneratedColumn> {
  const nationKey = roll(0, NATION_COUNT - 1);
  return {
    name: numberedName(25, title, key),
    address: address(roll),
    nationkey: whole(nationKey),
    phone: phone(nationKey, roll),
    acctbal: money(roll(-99_999, 999_999)),
  };
}

export function supplier({ suppliers }: Scale): GeneratedTable {
  const key = serial(INDEX, suppliers);
  const roll = randomSourceOf(2, INDEX);
  const columns = { suppkey: whole(key), ...contact("Supplier", key, roll) };
  const plain = comment(101, 25, 100, roll);
  // Five in 10,000 have complaints, and as many are recommended.
  const verdict = `CASE ${INDEX} % 2000 WHEN 57 THEN 'Customer files Complaints' WHEN 1057 THEN 'Customer gladly Recommends' ELSE ${plain.sql} END`;
  return { prefix: "s", rows: suppliers, columns: { ...columns, comment: { ...plain, sql: verdict } } };
}

export function customer({ customers }: Scale): GeneratedTable {
  const key = serial(INDEX, customers);
  const roll = randomSourceOf(3, INDEX);
  return {
    prefix: "c",
    rows: customers,
    columns: {
      custkey: whole(key),
      ...contact("Customer", key, roll),
      mktsegment: oneOf(10, SEGMENTS, roll),
      comment: comment(117, 29, 116, roll),
    },
  };
}

/** In cents. */
export function retailPrice({ sql: part, max: parts }: Amount): Amount {
  const tenths = Math.min(Math.floor(parts / 10), 20_000);
  return {
    sql: `(90000 + ${quotient(part, 10)} % 20001 + 100 * (${part} % 1000))`,
    min: 90_000,
    max: 90_000 + tenths + 99_900,
    choices: parts > 200_000 ? 119_901 : Math.ceil(parts / 1000) * 100 + (parts < 20_000 ? parts / 2 : 0),
  };
}

/** Five different colors: the steps between them add up to less than a full turn of the list. */
function partName(roll: RandomSource): GeneratedColumn {
  let place = roll(0, COLORS.length - 1);
  const colors = [itemAt(COLORS, place.sql)];
  while (colors.length < 5) {
    place = plus(place, roll(1, Math.floor((COLORS.length - 1) / 4)));
    colors.push(itemAt(COLORS, `${place.sql} % ${COLORS.length}`));
  }
  return text(55, `concat_ws(' ', ${colors.join(", ")})`, 33);
}

export function part({ parts }: Scale): GeneratedTable {
  const key = serial(INDEX, parts);
  const roll = randomSourceOf(4, INDEX);
  const brand = roll(0, BRANDS.length - 1).sql;
  return {
    prefix: "p",
    rows: parts,
    columns: {
      partkey: whole(key),
      name: partName(roll),
      mfgr: listColumn(25, MANUFACTURERS, quotient(brand, BRANDS.length / MANUFACTURERS.length)),
      brand: listColumn(10, BRANDS, brand),
      type: oneOf(25, PART_TYPES, roll),
      size: whole(roll(1, 50), INTEGER),
      container: oneOf(10, CONTAINERS, roll),
      retailprice: money(retailPrice(key)),
      comment: comment(23, 5, 22, roll),
    },
  };
}

/** The key of a part's first to fourth supplier; `which` counts from 0. */
export function supplierOf(part: string, which: string, suppliers: number): Amount {
  const step = `(${suppliers / SUPPLIERS_OF_PART} + ${quotient(`${part} - 1`, suppliers)})`;
  return serial(`(${part} + ${which} * ${step}) % ${suppliers}`, suppliers);
}

export function partsupp({ parts, suppliers }: Scale): GeneratedTable {
  const partKey = serial(quotient(INDEX, SUPPLIERS_OF_PART), parts);
  const roll = randomSourceOf(5, INDEX);
  return {
    prefix: "ps",
    rows: parts * SUPPLIERS_OF_PART,
    columns: {
      partkey: whole(partKey),
      suppkey: whole(supplierOf(partKey.sql, `(${INDEX} % ${SUPPLIERS_OF_PART})`, suppliers)),
      availqty: whole(roll(1, 9999), INTEGER),
      supplycost: money(roll(100, 100_000)),
      comment: comment(199, 49, 198, roll),
    },
  };
}

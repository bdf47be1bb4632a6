import { BIGINT, DOUBLE } from "../../types/sql-type.ts";
import { type AggregateFunction, aggregate } from "../definition.ts";
import { totalCount } from "./steps.ts";

export const STATISTICAL_AGGREGATES: readonly AggregateFunction[] = [
  aggregate("stddev_samp(double): double", "The sample standard deviation", {
    aliases: ["stddev"],
    steps: {
      states: () => [BIGINT, DOUBLE, DOUBLE],
      partial: (k, x) => [
        k.aggregate("count", x),
        k.aggregate("avg", x),
        `${k.aggregate("var_pop", x)} * ${k.aggregate("count", x)}`,
      ],
      merge(k, n, mean, squares) {
        const overall = `${k.aggregate("sum", `${n} * ${mean}`)} / ${k.aggregate("sum", n)}`;
        const parts = k.aggregate("list", `struct_pack(n := ${n}, mean := ${mean})`);
        const between = `list_sum(list_transform(${parts}, lambda part: part.n * pow(part.mean - ${overall}, 2)))`;
        return [totalCount(k, n), overall, `${k.aggregate("sum", squares)} + ${between}`];
      },
      finish: (_, n, _mean, squares) => `CASE WHEN ${n} > 1 THEN sqrt(${squares} / (${n} - 1)) END`,
    },
  }),
];

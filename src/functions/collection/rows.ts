import { present, SkeinError } from "../../types/errors.ts";
import { tupleOf, typeArguments } from "../../types/sql-type.ts";
import { type ScalarFunction, scalar } from "../definition.ts";
import { packRow, rowField } from "../representation.ts";

export const ROW_OPERATORS: readonly ScalarFunction[] = [
  scalar("$row(any...): any", "ROW(...)", (_, ...fields) => packRow(fields), { calledOnNull: true, returns: tupleOf }),
  scalar(
    "$field(any, bigint): any",
    "A row's field, counted from 0",
    (_, row, index) => rowField(row, Number(index.constant)),
    {
      accepts: ([row]) => row?.kind === "row",
      returns: ([row], [, index]) => {
        const fields = typeArguments(present(row));
        const type = typeof index === "string" ? fields[Number(index)] : undefined;
        if (type) return type;
        throw new SkeinError(
          "INVALID_FUNCTION_ARGUMENT",
          `A row's subscript must be a constant from 1 to ${fields.length}`,
        );
      },
    },
  ),
];

import type { FunctionFamilies } from "../definition.ts";
import { ARITHMETIC_OPERATORS } from "./arithmetic.ts";
import { DURATION_FUNCTIONS } from "./durations.ts";
import { FIELD_FUNCTIONS } from "./fields.ts";
import { FORMATTING_FUNCTIONS } from "./formatting.ts";
import { refusingInfinity } from "./infinity.ts";
import { INSTANT_FUNCTIONS } from "./instants.ts";
import { ISO_8601_FUNCTIONS } from "./iso8601.ts";
import { PERIOD_START } from "./periods.ts";
import { REDSHIFT_DATE_FUNCTIONS } from "./redshift.ts";
import { SEQUENCE_FUNCTIONS } from "./sequences.ts";
import { UNIT_FUNCTIONS } from "./units.ts";

/** The kernel leaves an infinite value as it is, so these need no guard. */
const PASSES_INFINITY = /^date_trunc\(varchar, (date|timestamp)\)/;

export const DATETIME_FUNCTIONS: FunctionFamilies = {
  "Date and time": [
    ...ARITHMETIC_OPERATORS,
    PERIOD_START,
    ...UNIT_FUNCTIONS.map((definition) =>
      PASSES_INFINITY.test(definition.signature) ? definition : refusingInfinity(definition),
    ),
    ...[
      ...FIELD_FUNCTIONS,
      ...INSTANT_FUNCTIONS,
      ...DURATION_FUNCTIONS,
      ...SEQUENCE_FUNCTIONS,
      ...FORMATTING_FUNCTIONS,
      ...ISO_8601_FUNCTIONS,
      ...REDSHIFT_DATE_FUNCTIONS,
    ].map(refusingInfinity),
  ],
};

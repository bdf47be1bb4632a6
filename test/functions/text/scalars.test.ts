import { testExpressionsIn } from "../../support/cases.ts";

testExpressionsIn(import.meta.dirname);

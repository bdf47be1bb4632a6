import { type WindowFunction, windowFunction } from "../definition.ts";
import { kernelAggregate } from "./steps.ts";

export const WINDOW_FUNCTIONS: readonly WindowFunction[] = [
  windowFunction("row_number(): bigint", "The row's number in its partition, from 1", kernelAggregate("row_number")),
  windowFunction("rank(): bigint", "The row's rank, with gaps after ties", kernelAggregate("rank")),
  windowFunction("dense_rank(): bigint", "The row's rank, without gaps", kernelAggregate("dense_rank")),
];

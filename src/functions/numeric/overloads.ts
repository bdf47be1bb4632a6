export const INTEGER_KINDS = ["tinyint", "smallint", "integer", "bigint"] as const;
export const FLOAT_KINDS = ["real", "double"] as const;

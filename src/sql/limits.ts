/** Characters in one statement. */
export const MAX_STATEMENT_LENGTH = 16_000_000;

/** Parentheses, brackets, CASEs, lambdas and prefix operators inside one another. */
export const MAX_NESTING_DEPTH = 200;

/**
 * Operators or joins that each take the one before as an input, as in `a + b + c`. A chain that is an operand of
 * another counts towards it, so this and the nesting limit together bound the height of the tree. AND, OR and a
 * repeated set operation are flat lists, and have no limit.
 */
export const MAX_CHAIN_LENGTH = 1000;

/** Characters in one number. */
export const MAX_NUMBER_LENGTH = 1000;

/** The highest `$n`, as in PostgreSQL's protocol. */
export const MAX_PARAMETER_NUMBER = 65_535;

/** The nodes that advice can be for. Redshift's largest clusters have this many slices. */
export const MAX_ADVISED_NODES = 4096;

/** Part 3 holds only NULLs. Rows 1 and 2 have one instant in two zones. */
export const SAMPLE = `(VALUES
  (1, 1, 5, 1.25, CAST(7.5 AS decimal(38, 10)), 1.5e0, REAL '0.5', 1e0, 'b', true, TIMESTAMP '2020-01-01 01:00:00 +01:00'),
  (2, 2, -3, 2.10, 0.0000000001, -2.25e0, REAL '1.25', nan(), 'a', false, TIMESTAMP '2020-01-01 00:00:00 UTC'),
  (3, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (4, 1, 5, -0.07, 12345678901234567890.5, 10e0, REAL '-3', -2e0, 'é', true, TIMESTAMP '2019-12-31 23:00:00 -05:00'),
  (5, 2, 12, 1.25, -1, 0.1e0, REAL '8', nan(), 'a', true, TIMESTAMP '2020-01-01 05:00:00 +09:00'),
  (6, 4, 7, 9.99, 2, 4e0, REAL '2.5', 3e0, 'b', false, TIMESTAMP '2019-06-01 00:00:00 Europe/Oslo'),
  (7, 1, NULL, 0.01, 3, 7.75e0, NULL, NULL, 'a', NULL, NULL)
) sample(id, part, i, d, w, f, r, n, s, b, z)`;

-- A chain of clinics. Columns depend on one another and keys are skewed, as estimates assume that they are not.
CREATE TABLE clinics AS
SELECT n AS clinic_id, 'city ' || CAST(n % 60 AS varchar) AS city, 'region ' || CAST(n % 6 AS varchar) AS region
FROM generate_series(1, 300) AS s (n);

CREATE TABLE doctors AS
SELECT n AS doctor_id, 1 + n % 300 AS clinic_id,
  ARRAY['general', 'general', 'general', 'children', 'heart', 'skin'][1 + n % 6] AS field
FROM generate_series(1, 6000) AS s (n);

CREATE TABLE patients AS
SELECT n AS patient_id, 'patient ' || CAST(n AS varchar) AS name, 90 - n / 3400 AS age, 1 + n * 7 % 300 AS home_clinic,
  CASE WHEN n < 85000 THEN 'state' WHEN n % 9 = 0 THEN NULL ELSE 'private ' || CAST(n % 11 AS varchar) END AS insurer
FROM generate_series(1, 300000) AS s (n);

CREATE TABLE visits AS
SELECT n AS visit_id, patient_id, 1 + (patient_id * 7 + if(n % 5 = 0, n, 0)) % 6000 AS doctor_id,
  date_add('day', n / 2800, DATE '2023-01-01') AS day,
  if(patient_id < 40000, 'chronic ', 'acute ') || CAST(n % 97 AS varchar) AS diagnosis,
  CAST(20 + n % 180 + if(patient_id < 10000, 400, 0) AS decimal(9, 2)) AS fee
FROM (
  SELECT n, 1 + CAST(floor(300000 * power(CAST(n AS bigint) * 7919 % 1000003 / 1000003e0, 2)) AS bigint) AS patient_id
  FROM generate_series(1, 2000000) AS s (n)
);

CREATE TABLE prescriptions AS
SELECT visit_id * 2 + copy AS prescription_id, visit_id, patient_id,
  if(diagnosis LIKE 'chronic%', 1 + visit_id % 40, 41 + visit_id * 31 % 1960) AS drug_id, 1 + visit_id % 4 AS packs
FROM visits, UNNEST(ARRAY[0, 1]) AS c (copy) WHERE diagnosis LIKE 'chronic%' OR (copy = 0 AND visit_id % 4 = 0);

CREATE TABLE drugs AS
SELECT n AS drug_id, if(n <= 40, 'statin ', 'drug ') || CAST(n AS varchar) AS name, n % 25 AS maker, 3 + n % 70 AS price
FROM generate_series(1, 2000) AS s (n);

CREATE TABLE claims AS
SELECT visit_id + 7000000 AS claim_id, visit_id, if(fee > 500, 'refused', 'paid') AS state,
  if(fee > 500, 'The fee of ' || CAST(fee AS varchar) || ' is above the schedule for ' || diagnosis) AS remark
FROM visits WHERE visit_id % 3 = 0;

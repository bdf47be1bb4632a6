SELECT age / 10, count(*), sum(fee) FROM visits JOIN patients USING (patient_id) WHERE age >= 75 GROUP BY 1;

SELECT insurer, count(*) FROM visits JOIN patients USING (patient_id)
WHERE diagnosis LIKE 'chronic%' AND insurer = 'state' GROUP BY 1;

SELECT region, field, sum(fee) FROM visits JOIN doctors USING (doctor_id) JOIN clinics USING (clinic_id)
WHERE day >= DATE '2024-06-01' GROUP BY 1, 2;

SELECT maker, sum(packs * price) FROM prescriptions JOIN drugs USING (drug_id) JOIN visits USING (visit_id)
WHERE name LIKE 'statin%' AND fee > 400 GROUP BY 1;

SELECT count(*) FROM (SELECT patient_id FROM visits GROUP BY 1 HAVING count(*) > 30 AND sum(fee) > 5000);

SELECT name, total FROM patients
JOIN (SELECT patient_id, sum(fee) AS total FROM visits GROUP BY 1 HAVING count(*) > 200) USING (patient_id)
ORDER BY total DESC, name LIMIT 20;

SELECT count(*), max(age) FROM patients p
WHERE NOT EXISTS (SELECT 1 FROM visits v WHERE v.patient_id = p.patient_id AND day >= DATE '2024-09-01');

SELECT doctor_id, count(*), max(remark) FROM claims JOIN visits USING (visit_id) WHERE state = 'refused'
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

SELECT state, count(*) FROM visits LEFT JOIN claims USING (visit_id) WHERE month(day) = 2 GROUP BY 1;

SELECT count(*) FROM (
  SELECT day, lag(day) OVER (PARTITION BY patient_id ORDER BY day) AS earlier FROM visits WHERE fee > 450
) WHERE date_diff('day', earlier, day) < 7;

SELECT year(day), count(DISTINCT patient_id) FROM visits WHERE diagnosis LIKE 'chronic 1%' GROUP BY 1;

SELECT count(*) FROM (SELECT DISTINCT patient_id, doctor_id FROM visits WHERE day < DATE '2023-07-01');

SELECT city, count(*) FROM visits JOIN patients USING (patient_id) JOIN doctors d USING (doctor_id)
JOIN clinics c ON c.clinic_id = d.clinic_id WHERE home_clinic <> d.clinic_id AND age < 30 GROUP BY 1;

SELECT count(*) FROM prescriptions a JOIN prescriptions b ON a.patient_id = b.patient_id
WHERE a.drug_id = 3 AND b.drug_id = 7;

WITH costs AS (SELECT patient_id, sum(packs * price) AS cost FROM prescriptions JOIN drugs USING (drug_id) GROUP BY 1)
SELECT count(*), min(age) FROM costs JOIN patients USING (patient_id) WHERE cost > 5 * (SELECT avg(cost) FROM costs);

SELECT region, insurer, count(*) FROM patients JOIN clinics ON home_clinic = clinic_id GROUP BY ROLLUP (region, insurer);

SELECT count(*) FROM (
  SELECT patient_id FROM visits WHERE diagnosis = 'acute 5'
  INTERSECT SELECT patient_id FROM prescriptions WHERE drug_id BETWEEN 100 AND 400
);

SELECT count(*), sum(fee) FROM (
  SELECT fee, row_number() OVER (PARTITION BY doctor_id ORDER BY fee DESC, visit_id) AS place FROM visits
  WHERE day >= DATE '2024-10-01'
) WHERE place <= 3;

SELECT day, diagnosis, drug_id FROM visits JOIN prescriptions USING (visit_id) WHERE visits.patient_id = 31234;

SELECT field, count(*) FROM doctors WHERE doctor_id IN (
  SELECT doctor_id FROM visits JOIN claims USING (visit_id) WHERE remark LIKE '%chronic 9%'
) GROUP BY 1;

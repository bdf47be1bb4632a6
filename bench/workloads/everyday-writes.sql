-- Writes for the tables events and users. Together they leave the rows as they found them.
INSERT INTO events
SELECT event_id + 100000000, user_id, session_id, ts, sent, logged, kind, url, referrer, agent, country, amount, latency,
  props, tags
FROM events WHERE kind = 'buy' AND country IN ('JP', 'BR');

DELETE FROM events WHERE event_id >= 100000000;

INSERT INTO users VALUES (1000001, 'new user', 'new@mail.example', 'free', DATE '2025-04-01');

DELETE FROM users WHERE user_id = 1000001;

UPDATE users SET joined = joined + INTERVAL '1' DAY
WHERE plan = 'team' AND user_id IN (SELECT user_id FROM events WHERE amount > 480);

UPDATE users SET joined = joined - INTERVAL '1' DAY
WHERE plan = 'team' AND user_id IN (SELECT user_id FROM events WHERE amount > 480);

MERGE INTO spending s
USING (SELECT user_id, sum(amount) AS total FROM events WHERE kind = 'buy' GROUP BY user_id) e ON s.user_id = e.user_id
WHEN MATCHED THEN UPDATE SET total = e.total
WHEN NOT MATCHED THEN INSERT VALUES (e.user_id, e.total);

INSERT INTO visits
SELECT session_id, min(ts), count(*) FROM events WHERE country = 'FR' GROUP BY session_id;

DELETE FROM visits WHERE pages > 0;

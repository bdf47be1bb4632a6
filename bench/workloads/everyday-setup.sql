CREATE TABLE spending AS SELECT user_id, sum(amount) AS total FROM events WHERE kind = 'buy' GROUP BY user_id;

CREATE TABLE visits (session_id varchar, started timestamp, pages bigint);

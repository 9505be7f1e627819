-- Builds, indexes and queries 600,000 rows in memory.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, item TEXT, price REAL);

WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 600000)
INSERT INTO orders
SELECT n, printf('customer-%05d', n * 7919 % 50021), 'item-' || hex(n * 31 % 997), n % 1000 / 10.0
FROM numbers;

CREATE INDEX orders_by_customer ON orders(customer);

SELECT count(*), max(length(items))
FROM (SELECT group_concat(upper(item)) AS items FROM orders GROUP BY customer);

SELECT replace(item, 'item-', '') AS code, sum(price) AS total
FROM orders GROUP BY code ORDER BY total DESC LIMIT 3;

SELECT count(*) FROM orders WHERE lower(customer || '/' || item) LIKE '%7/item-3' || (id % 10) || '%';

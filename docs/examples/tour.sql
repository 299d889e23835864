-- A short tour: bin/lake-sql -f docs/examples/tour.sql
-- It writes under target/tour in the current directory, and can be run again.

CREATE TABLE orders (
  id BIGINT,
  customer INT,
  amount DECIMAL(10, 2),
  region STRING
) PARTITIONED BY (region) WITH (
  'connector' = 'lake',
  'path' = 'target/tour/orders',
  'sort-by' = 'id'
);

CREATE TEMPORARY TABLE numbers (n BIGINT) WITH (
  'connector' = 'datagen',
  'number-of-rows' = '300000',
  'rows-per-second' = '10000000',
  'fields.n.kind' = 'sequence',
  'fields.n.start' = '1',
  'fields.n.end' = '300000'
);

-- The first write creates an Iceberg table. Each statement is one atomic commit.
INSERT OVERWRITE orders
SELECT n,
       CAST(MOD(n * 7919, 5000) AS INT),
       CAST(MOD(n * 31, 20000) * 0.01 AS DECIMAL(10, 2)),
       CASE MOD(n, 3) WHEN 0 THEN 'americas' WHEN 1 THEN 'asia' ELSE 'europe' END
FROM numbers;

SELECT region, COUNT(*) AS orders, SUM(amount) AS revenue FROM orders GROUP BY region ORDER BY region;

-- The region picks a partition. As its files are sorted by id, the range picks a few pages of them.
SELECT * FROM orders WHERE region = 'europe' AND id BETWEEN 150000 AND 150010;

-- The plan shows the filter inside the scan.
EXPLAIN SELECT * FROM orders WHERE region = 'europe' AND id BETWEEN 150000 AND 150010;

-- The customers are scattered over all pages, so this scan tests every row.
DROP INDEX IF EXISTS by_customer ON orders;
EXPLAIN SELECT id, amount FROM orders WHERE customer = 2500;

-- With an index that holds its columns, the plan names the index and the range of keys, and reads one page of each.
CREATE INDEX by_customer ON orders (customer) INCLUDE (id, amount);
EXPLAIN SELECT id, amount FROM orders WHERE customer = 2500;

-- A change marks old rows as deleted and adds new ones. It rewrites no file.
DELETE FROM orders WHERE amount = 0;

UPDATE orders SET region = 'oceania' WHERE region = 'asia' AND customer < 100;

MERGE INTO orders AS o
USING (VALUES (1, 0.00), (2, 99.90), (300001, 12.50)) AS fix (id, amount) ON o.id = fix.id
WHEN MATCHED AND fix.amount = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET amount = fix.amount
WHEN NOT MATCHED THEN INSERT (id, amount, region) VALUES (fix.id, fix.amount, 'europe');

SELECT * FROM orders WHERE id IN (1, 2, 300001);

-- Those statements have indexed the files that they added.
SHOW INDEXES FROM orders;

-- adopting.md#2 catalogs.md#3 catalogs.md#4 catalogs.md#5 catalogs.md#6 indexes.md#1 maintenance.md#1 maintenance.md#2 maintenance.md#3
CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '/data');
CREATE DATABASE lake.db;
CREATE DATABASE lake.shop;
USE lake.shop;

-- adopting.md#1
CREATE TABLE existing (id BIGINT, status STRING, note STRING) WITH ('connector' = 'lake', 'path' = '/warehouse/db/orders');
INSERT INTO existing VALUES (1, 'shipped', 'a'), (2, 'open', 'b');

-- catalogs.md#3
CREATE TABLE events (id BIGINT, ts TIMESTAMP(6));

-- catalogs.md#4 catalogs.md#5 maintenance.md#1 maintenance.md#2 maintenance.md#3
CREATE TABLE orders (id BIGINT, amount INT);

-- catalogs.md#4 catalogs.md#5 maintenance.md#2 maintenance.md#3
INSERT INTO orders VALUES (1, 5);

-- catalogs.md#6
CREATE TABLE orders AS SELECT 'north' AS region, 5 AS total;

-- indexes.md#1
CREATE TEMPORARY TABLE numbers (n INT) WITH (
  'connector' = 'datagen', 'number-of-rows' = '100000', 'rows-per-second' = '10000000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '100000');
CREATE TABLE orders (id BIGINT, customer BIGINT, placed TIMESTAMP(6), amount INT) WITH ('sort-by' = 'id');
INSERT INTO orders SELECT n, MOD(n * 7919, 50000), TIMESTAMP '2026-01-01 00:00:00', n / 1000 FROM numbers;

-- maintenance.md#2
CREATE TEMPORARY TABLE by_path (id BIGINT) WITH ('connector' = 'lake', 'path' = '/data/orders');
INSERT INTO by_path VALUES (1);

-- maintenance.md#3
CREATE TEMPORARY TABLE source (id BIGINT, amount INT) WITH ('connector' = 'lake', 'path' = '/data/in');
INSERT INTO source VALUES (1, 6), (2, 7);

-- streaming.md#2
CREATE TABLE customers (id BIGINT, name STRING) WITH ('connector' = 'lake', 'path' = '/data/customers');
INSERT INTO customers VALUES (1, 'Ada'), (2, 'Grace');
CREATE TABLE orders (id BIGINT, customer BIGINT, proc_time AS PROCTIME())
WITH ('connector' = 'lake', 'path' = '/data/orders', 'append-only' = 'true');
INSERT INTO orders VALUES (10, 1), (11, 2);
SET 'execution.runtime-mode' = 'streaming';

-- waterlines.md#2 waterlines.md#4
CREATE TABLE events (id BIGINT, k BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())
WITH ('connector' = 'lake', 'path' = '/data/events', 'waterline.lateness' = '1 h');
INSERT INTO events VALUES (1, 7, 1, TIMESTAMP '2024-01-01 00:00:00'), (2, 8, 1, TIMESTAMP '2024-01-02 00:00:00');

-- waterlines.md#4
SET 'execution.runtime-mode' = 'streaming';
CREATE VIEW orders AS SELECT id, k AS currency, ts FROM events;
CREATE VIEW rates AS SELECT k AS currency, v AS rate, ts FROM events;

-- writing.md#2
CREATE TABLE orders WITH ('connector' = 'lake', 'path' = '/data/orders') AS SELECT 1 AS id;

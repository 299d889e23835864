-- adopting.md#2 catalogs.md#3 catalogs.md#4 catalogs.md#5 catalogs.md#6 changing-rows.md#1 indexes.md#1 maintenance.md#1 maintenance.md#2
CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '/data');
CREATE DATABASE lake.db;
CREATE DATABASE lake.shop;
USE lake.shop;

-- catalogs.md#3
CREATE TABLE events (id BIGINT, ts TIMESTAMP(6));

-- catalogs.md#4 catalogs.md#5 maintenance.md#1 maintenance.md#2
CREATE TABLE orders (id BIGINT, amount INT);
INSERT INTO orders VALUES (1, 5);

-- catalogs.md#6
CREATE TABLE orders AS SELECT 'north' AS region, 5 AS total;

-- writing.md#2
CREATE TABLE orders WITH ('connector' = 'lake', 'path' = '/data/orders') AS SELECT 1 AS id;

-- changing-rows.md#1
CREATE TABLE orders (id BIGINT, region STRING, amount INT);
INSERT INTO orders VALUES (1, 'north', 5), (7, 'north', 6), (8, 'south', 7);
CREATE TEMPORARY VIEW cancelled AS SELECT 1 AS id;
CREATE TEMPORARY VIEW fixes (id, region, amount) AS VALUES (8, 'south', 0), (9, 'north', 1);

-- indexes.md#1
CREATE TABLE orders (customer BIGINT, placed TIMESTAMP(6), amount INT);
INSERT INTO orders VALUES (2500, TIMESTAMP '2026-01-01 00:00:00', 5);

-- maintenance.md#1 streaming.md#1
CREATE TEMPORARY TABLE by_path (id BIGINT PRIMARY KEY NOT ENFORCED, region STRING, amount BIGINT)
WITH ('connector' = 'lake', 'path' = '/data/orders');
INSERT INTO by_path VALUES (1, 'north', 5);

-- maintenance.md#2
CREATE TEMPORARY TABLE source (id BIGINT, amount INT) WITH ('connector' = 'lake', 'path' = '/data/in');
INSERT INTO source VALUES (1, 6), (2, 7);

-- streaming.md#2
CREATE TABLE customers (id BIGINT, name STRING) WITH ('connector' = 'lake', 'path' = '/data/customers');
INSERT INTO customers VALUES (1, 'a');
SET 'execution.runtime-mode' = 'streaming';
CREATE TABLE customers (id BIGINT, name STRING) WITH ('connector' = 'lake', 'path' = '/data/customers');
CREATE TABLE orders (id BIGINT, customer BIGINT, proc_time AS PROCTIME())
WITH ('connector' = 'datagen', 'rows-per-second' = '10');

-- waterlines.md#1 waterlines.md#2 waterlines.md#4
CREATE TABLE events (id BIGINT, k BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())
WITH ('connector' = 'lake', 'path' = '/data/events', 'waterline.lateness' = '1 h');
INSERT INTO events VALUES (1, 7, 1, TIMESTAMP '2024-01-01 00:00:00'), (2, 8, 1, TIMESTAMP '2024-01-02 00:00:00');

-- waterlines.md#1 waterlines.md#4
SET 'execution.runtime-mode' = 'streaming';

-- waterlines.md#4
CREATE TABLE events (id BIGINT, k BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())
WITH ('connector' = 'lake', 'path' = '/data/events');
CREATE VIEW orders AS SELECT id, k AS currency, ts FROM events;
CREATE VIEW rates AS SELECT k AS currency, v AS rate, ts FROM events;

-- writing.md#1
CREATE VIEW staged_orders AS SELECT 1, 'north', TIMESTAMP '2026-01-01 00:00:00', 9.50;

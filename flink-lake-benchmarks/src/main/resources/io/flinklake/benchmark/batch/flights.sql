-- Everyday queries over the flights and their two dimension tables. Every ORDER BY with a LIMIT breaks its ties.

-- name: sums
SELECT COUNT(*), SUM(delay), SUM(distance), AVG(km) FROM flights

-- name: count-late
SELECT COUNT(*) FROM flights WHERE delay > 15

-- name: two-columns
SELECT COUNT(*), SUM(distance) FROM flights WHERE delay * 10 > distance

-- name: two-strings
SELECT COUNT(*) FROM flights WHERE origin < destination

-- name: doubles
SELECT COUNT(*), MIN(km), MAX(km) FROM flights WHERE km BETWEEN 500 AND 2500 AND delay / km > 0.01

-- name: like
SELECT destination, COUNT(*) FROM flights WHERE origin LIKE '%A%' AND destination NOT LIKE '_F_' GROUP BY destination

-- name: string-functions
SELECT LOWER(SUBSTRING(origin FROM 1 FOR 1)), COUNT(*), MAX(UPPER(destination)) FROM flights
GROUP BY LOWER(SUBSTRING(origin FROM 1 FOR 1))

-- name: concatenation
SELECT origin || '-' || destination AS route, COUNT(*) AS n FROM flights
GROUP BY origin || '-' || destination ORDER BY n DESC, route LIMIT 10

-- name: case-buckets
SELECT CASE WHEN delay <= 0 THEN 'early' WHEN delay < 15 THEN 'close' WHEN delay < 60 THEN 'later' ELSE 'worst' END,
  COUNT(*), AVG(km)
FROM flights
GROUP BY CASE WHEN delay <= 0 THEN 'early' WHEN delay < 15 THEN 'close' WHEN delay < 60 THEN 'later' ELSE 'worst' END

-- name: conditional-sums
SELECT origin, SUM(CASE WHEN delay > 15 THEN 1 ELSE 0 END), SUM(COALESCE(NULLIF(delay, 0), 1)), COUNT(*)
FROM flights GROUP BY origin

-- name: filter-clauses
SELECT destination, COUNT(*) FILTER (WHERE delay > 60), MAX(distance) FILTER (WHERE delay < 0) FROM flights
GROUP BY destination

-- name: math
SELECT MOD(distance, 10), SUM(ABS(delay)), AVG(SQRT(km)), MAX(ROUND(km / 100, 1)) FROM flights
GROUP BY MOD(distance, 10)

-- name: deviation
SELECT origin, ROUND(STDDEV_POP(km), 1) FROM flights WHERE distance > 300 GROUP BY origin
HAVING MIN(distance) < MAX(distance)

-- name: by-hour
SELECT EXTRACT(HOUR FROM departure), COUNT(*), AVG(CAST(delay AS DOUBLE)) FROM flights
GROUP BY EXTRACT(HOUR FROM departure)

-- name: by-day
SELECT CAST(departure AS DATE), COUNT(*), MAX(delay) FROM flights GROUP BY CAST(departure AS DATE)

-- name: by-month-text
SELECT DATE_FORMAT(departure, 'yyyy-MM'), COUNT(*), SUM(distance) FROM flights
GROUP BY DATE_FORMAT(departure, 'yyyy-MM')

-- name: one-day
SELECT origin, COUNT(*), SUM(delay) FROM flights WHERE CAST(departure AS DATE) = DATE '2001-03-15' GROUP BY origin

-- name: one-month
SELECT destination, COUNT(*) FROM flights
WHERE EXTRACT(YEAR FROM departure) = 2001 AND EXTRACT(MONTH FROM departure) = 2 GROUP BY destination

-- name: routes
SELECT origin, destination, COUNT(*) AS n, AVG(CAST(delay AS DOUBLE)) FROM flights
GROUP BY origin, destination HAVING COUNT(*) > 1000 ORDER BY n DESC, origin, destination LIMIT 20

-- name: rollup
SELECT origin, EXTRACT(QUARTER FROM departure) AS q, SUM(distance) FROM flights
GROUP BY ROLLUP (origin, EXTRACT(QUARTER FROM departure))

-- name: distinct-routes
SELECT DISTINCT origin, destination FROM flights

-- name: count-distinct
SELECT COUNT(DISTINCT departure) FROM flights

-- name: distinct-by-group
SELECT origin, COUNT(DISTINCT destination), COUNT(DISTINCT distance), SUM(delay) FROM flights GROUP BY origin

-- name: many-groups
SELECT departure, origin, COUNT(*) AS n, SUM(delay) FROM flights
GROUP BY departure, origin ORDER BY n DESC, departure, origin LIMIT 10

-- name: worst-delays
SELECT * FROM flights ORDER BY delay DESC, departure, origin, destination LIMIT 10

-- name: newest
SELECT * FROM flights ORDER BY departure DESC, origin, destination, delay LIMIT 20

-- name: top-by-expression
SELECT departure, origin, destination FROM flights WHERE distance > 1000
ORDER BY delay / km DESC, departure, origin, destination LIMIT 10

-- name: top-per-origin
SELECT origin, departure, delay
FROM (
  SELECT origin, departure, delay, ROW_NUMBER() OVER (PARTITION BY origin ORDER BY delay DESC, departure) AS place
  FROM flights) AS ranked
WHERE place <= 3

-- name: star-one
SELECT a.traffic, COUNT(*), SUM(f.delay) FROM flights f JOIN airports a ON f.origin = a.code GROUP BY a.traffic

-- name: star-selective
SELECT f.destination, COUNT(*), SUM(f.delay) FROM flights f JOIN airports a ON f.origin = a.code
WHERE a.routes < 3 GROUP BY f.destination

-- name: star-three
SELECT o.traffic, d.traffic, c.month_name, COUNT(*), AVG(f.km)
FROM flights f JOIN airports o ON f.origin = o.code JOIN airports d ON f.destination = d.code
  JOIN days c ON CAST(f.departure AS DATE) = c.calendar_day
WHERE c.weekend GROUP BY o.traffic, d.traffic, c.month_name

-- name: left-join
SELECT COALESCE(a.code, 'other'), COUNT(*)
FROM flights f LEFT JOIN (SELECT code FROM airports WHERE traffic = 'hub') AS a ON f.destination = a.code
GROUP BY COALESCE(a.code, 'other')

-- name: in-subquery
SELECT COUNT(*), MAX(delay) FROM flights WHERE destination IN (SELECT code FROM airports WHERE routes BETWEEN 5 AND 20)

-- name: above-average
SELECT f.origin, COUNT(*)
FROM flights f JOIN (SELECT origin, AVG(CAST(delay AS DOUBLE)) AS usual FROM flights GROUP BY origin) AS u
  ON f.origin = u.origin
WHERE f.delay > u.usual + 60.001 GROUP BY f.origin

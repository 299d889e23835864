package io.flinklake.benchmark.batch;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.Case;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.DuckDbEngine;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The five queries of TPC-H that lean most on a scan, with the specification's validation parameters. */
public final class TpchSuite implements BatchSuite {
    private static final long ROWS_AT_SCALE_1 = 6_000_000;
    private static final String MONEY = "DECIMAL(15,2)";

    private static final List<Dataset> DATASETS =
            List.of(dataset("lineitem", """
                    l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, l_quantity %1$s,
                    l_extendedprice %1$s, l_discount %1$s, l_tax %1$s, l_returnflag STRING, l_linestatus STRING,
                    l_shipdate DATE, l_commitdate DATE, l_receiptdate DATE, l_shipinstruct STRING, l_shipmode STRING,
                    l_comment STRING"""), dataset("orders", """
                    o_orderkey BIGINT, o_custkey BIGINT, o_orderstatus STRING, o_totalprice %s, o_orderdate DATE,
                    o_orderpriority STRING, o_clerk STRING, o_shippriority INT, o_comment STRING"""), dataset("part", """
                    p_partkey BIGINT, p_name STRING, p_mfgr STRING, p_brand STRING, p_type STRING, p_size INT,
                    p_container STRING, p_retailprice %s, p_comment STRING"""));

    // Quotients are rounded, as the engines give them different types.
    private static final String Q1 = """
            SELECT l_returnflag, l_linestatus, SUM(l_quantity), SUM(l_extendedprice),
              SUM(l_extendedprice * (1 - l_discount)), SUM(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
              ROUND(AVG(l_quantity), 2), ROUND(AVG(l_extendedprice), 2), ROUND(AVG(l_discount), 2), COUNT(*)
            FROM lineitem WHERE l_shipdate <= DATE '1998-09-02'
            GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus""";
    private static final String Q6 = """
            SELECT SUM(l_extendedprice * l_discount) FROM lineitem
            WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
              AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""";
    private static final String Q12 = """
            SELECT l_shipmode,
              SUM(CASE WHEN o_orderpriority = '1-URGENT' OR o_orderpriority = '2-HIGH' THEN 1 ELSE 0 END),
              SUM(CASE WHEN o_orderpriority <> '1-URGENT' AND o_orderpriority <> '2-HIGH' THEN 1 ELSE 0 END)
            FROM orders, lineitem
            WHERE o_orderkey = l_orderkey AND l_shipmode IN ('MAIL', 'SHIP')
              AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
              AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1995-01-01'
            GROUP BY l_shipmode ORDER BY l_shipmode""";
    private static final String Q14 = """
            SELECT ROUND(100.00 * SUM(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
              / SUM(l_extendedprice * (1 - l_discount)), 3)
            FROM lineitem, part
            WHERE l_partkey = p_partkey AND l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-10-01'""";
    private static final String Q19 = Stream.of(
                    q19Arm(12, "'SM CASE', 'SM BOX', 'SM PACK', 'SM PKG'", 1, 5),
                    q19Arm(23, "'MED BAG', 'MED BOX', 'MED PKG', 'MED PACK'", 10, 10),
                    q19Arm(34, "'LG CASE', 'LG BOX', 'LG PACK', 'LG PKG'", 20, 15))
            .collect(joining(" OR ", "SELECT SUM(l_extendedprice * (1 - l_discount)) FROM lineitem, part WHERE ", ""));

    @Override
    public String name() {
        return "tpch";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.LAKE, Contender.FILESYSTEM, Contender.ICEBERG, Contender.PAIMON, Contender.DUCKDB);
    }

    @Override
    public List<String> defaultFlags() {
        return List.of("--rows", String.valueOf(ROWS_AT_SCALE_1), "--warm-ups", "2", "--runs", "3");
    }

    @Override
    public void stage(DuckDbEngine duckDb, Path folder, long rows) throws IOException {
        for (Dataset dataset : DATASETS) {
            Path text = folder.resolve(dataset.name() + ".tbl");
            try (Writer out = Files.newBufferedWriter(text)) {
                for (TpchEntity entity :
                        TpchTable.getTable(dataset.name()).createGenerator((double) rows / ROWS_AT_SCALE_1, 1, 1)) {
                    String line = entity.toLine();
                    // Drop the separator at the end of the line.
                    out.append(line, 0, line.length() - 1).append('\n');
                }
            }
            duckDb.execute("CREATE TABLE generated_%s (%s)".formatted(dataset.name(), dataset.columns()));
            duckDb.execute("COPY generated_%s FROM %s (FORMAT csv, DELIMITER '|', HEADER false)"
                    .formatted(dataset.name(), DuckDbEngine.literal(text)));
            Files.delete(text);
        }
    }

    @Override
    public List<Dataset> datasets(long rows) {
        return DATASETS;
    }

    @Override
    public List<Case> cases(long rows, int parallelism) {
        return List.of(
                new Case.Query("q1", Q1),
                new Case.Query("q6", Q6),
                new Case.Query("q12", Q12),
                new Case.Query("q14", Q14),
                new Case.Query("q19", Q19));
    }

    private static Dataset dataset(String name, String columns) {
        return new Dataset(name, columns.formatted(MONEY), List.of(), "FROM generated_" + name);
    }

    private static String q19Arm(int brand, String containers, int quantity, int size) {
        return """
                (p_partkey = l_partkey AND p_brand = 'Brand#%d' AND p_container IN (%s)
                  AND l_quantity >= %d AND l_quantity <= %3$d + 10 AND p_size BETWEEN 1 AND %d
                  AND l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON')""".formatted(brand, containers, quantity, size);
    }
}

package io.flinklake.benchmark.batch;

import io.flinklake.benchmark.Case;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Options;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The 22 queries of TPC-H. */
public final class TpchSuite implements BatchSuite {
    private static final long ROWS_AT_SCALE_1 = 6_000_000;
    private static final String MONEY = "DECIMAL(15,2)";

    private static final List<Dataset> DATASETS = List.of(
            dataset("lineitem", """
                    l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, l_quantity %1$s,
                    l_extendedprice %1$s, l_discount %1$s, l_tax %1$s, l_returnflag STRING, l_linestatus STRING,
                    l_shipdate DATE, l_commitdate DATE, l_receiptdate DATE, l_shipinstruct STRING, l_shipmode STRING,
                    l_comment STRING"""),
            dataset("orders", """
                    o_orderkey BIGINT, o_custkey BIGINT, o_orderstatus STRING, o_totalprice %s, o_orderdate DATE,
                    o_orderpriority STRING, o_clerk STRING, o_shippriority INT, o_comment STRING"""),
            dataset("part", """
                    p_partkey BIGINT, p_name STRING, p_mfgr STRING, p_brand STRING, p_type STRING, p_size INT,
                    p_container STRING, p_retailprice %s, p_comment STRING"""),
            dataset(
                    "partsupp",
                    "ps_partkey BIGINT, ps_suppkey BIGINT, ps_availqty INT, ps_supplycost %s, ps_comment STRING"),
            dataset("customer", """
                    c_custkey BIGINT, c_name STRING, c_address STRING, c_nationkey BIGINT, c_phone STRING, c_acctbal %s,
                    c_mktsegment STRING, c_comment STRING"""),
            dataset("supplier", """
                    s_suppkey BIGINT, s_name STRING, s_address STRING, s_nationkey BIGINT, s_phone STRING, s_acctbal %s,
                    s_comment STRING"""),
            dataset("nation", "n_nationkey BIGINT, n_name STRING, n_regionkey BIGINT, n_comment STRING"),
            dataset("region", "r_regionkey BIGINT, r_name STRING, r_comment STRING"));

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
        return List.of("--rows", String.valueOf(ROWS_AT_SCALE_1), "--warm-ups", "1", "--runs", "3");
    }

    @Override
    public void stage(DuckDbEngine duckDb, Path folder, Options options) throws IOException {
        for (Dataset dataset : DATASETS) {
            Path text = folder.resolve(dataset.name() + ".tbl");
            try (Writer out = Files.newBufferedWriter(text)) {
                for (TpchEntity entity : TpchTable.getTable(dataset.name())
                        .createGenerator((double) options.rows() / ROWS_AT_SCALE_1, 1, 1)) {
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
        // The specification divides this parameter by the scale factor.
        String fraction = BigDecimal.valueOf(0.0001 * ROWS_AT_SCALE_1 / (double) rows)
                .round(new MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
        return QueryFile.read("tpch.sql", Map.of("fraction", fraction));
    }

    private static Dataset dataset(String name, String columns) {
        return new Dataset(name, columns.formatted(MONEY), List.of(), "FROM generated_" + name);
    }
}

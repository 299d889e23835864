package io.flinklake.e2e;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.ExceptionUtils;

/** A SQL session on the shared cluster, in UTC, whose jobs do not restart. Arguments fill a statement's {@code %s}. */
public final class Sql {
    private final TableEnvironment environment;

    private Sql(EnvironmentSettings.Builder mode) {
        LakeCluster.get();
        Configuration settings = Configuration.fromMap(Map.of(
                "parallelism.default", "2",
                "table.local-time-zone", "UTC",
                "restart-strategy.type", "none"));
        environment = TableEnvironment.create(mode.withConfiguration(settings).build());
    }

    public static Sql batch() {
        return new Sql(EnvironmentSettings.newInstance().inBatchMode());
    }

    public static Sql streaming() {
        return new Sql(EnvironmentSettings.newInstance().inStreamingMode());
    }

    public TableEnvironment environment() {
        return environment;
    }

    public Sql set(String option, String value) {
        environment.getConfig().set(option, value);
        return this;
    }

    /** Runs DDL or DML to its end. */
    public TableResult run(String statement, Object... arguments) {
        TableResult result = environment.executeSql(fill(statement, arguments));
        try {
            result.await();
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
        }
        return result;
    }

    /** The rows of a query that ends, sorted, with columns joined by {@code |} and nulls as {@code NULL}. */
    public List<String> rows(String query, Object... arguments) {
        return collect(query, arguments).stream().map(Sql::text).sorted().toList();
    }

    /** The rows of a query that ends, in the order of their arrival. */
    public List<Row> collect(String query, Object... arguments) {
        return QueryResults.fetch(environment.executeSql(fill(query, arguments)), Duration.ofSeconds(1));
    }

    public String explain(String statement, Object... arguments) {
        return environment.explainSql(fill(statement, arguments));
    }

    private static String fill(String statement, Object[] arguments) {
        return arguments.length == 0 ? statement : statement.formatted(arguments);
    }

    /** One row in the form of {@link #rows}. */
    public static String text(Row row) {
        StringJoiner text = new StringJoiner("|");
        for (int column = 0; column < row.getArity(); column++) {
            Object value = row.getField(column);
            // Wrapped, so that arrays of every element type show their contents.
            String wrapped = Arrays.deepToString(new Object[] {value});
            text.add(value == null ? "NULL" : wrapped.substring(1, wrapped.length() - 1));
        }
        return text.toString();
    }
}

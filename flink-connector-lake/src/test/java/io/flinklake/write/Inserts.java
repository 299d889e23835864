package io.flinklake.write;

import io.flinklake.commit.batch.StatementCommit;
import io.flinklake.metastore.TableLocation;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.write.plan.SortColumn;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.LongStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.util.function.RunnableWithException;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.CloseableIterable;

/** Inserts without Flink's planner and runtime, and reads back with Iceberg's own reader. */
public final class Inserts {
    private Inserts() {}

    public static RowType row(String fields) {
        return (RowType) LogicalTypeParser.parse("ROW<" + fields + ">", Inserts.class.getClassLoader());
    }

    public static WritePlan plan(Path table, String fields, Map<String, String> properties) {
        return plan(table, new DeclaredTable("t", row(fields), List.of(), List.of()), List.of(), properties);
    }

    public static WritePlan plan(
            Path table, DeclaredTable declared, List<SortColumn> sortBy, Map<String, String> properties) {
        WriteRequest request = new WriteRequest(
                declared,
                3,
                Optional.of(sortBy),
                properties,
                new WriteRequest.Insert(WriteRequest.Mode.APPEND, Map.of(), Set.of(), ZoneOffset.UTC),
                WaterlineRules.Request.DEFAULT,
                List.of());
        return WritePlan.of(TableLocation.ofPath(table.toString()), request);
    }

    public static List<RowData> ids(long from, long to) {
        return LongStream.range(from, to).<RowData>mapToObj(GenericRowData::of).toList();
    }

    public static List<WrittenFile> write(WritePlan plan, List<? extends RowData> rows) throws IOException {
        try (TableWriter writer = plan.newWriter()) {
            for (RowData row : rows) {
                writer.write(row);
            }
            return writer.complete();
        }
    }

    public static List<WrittenFile> insert(WritePlan plan, List<? extends RowData> rows) throws Exception {
        List<WrittenFile> files = write(plan, rows);
        new StatementCommit(
                        plan, plan.location().operations(), UUID.randomUUID().toString(), files, new RowChanges())
                .run();
        return files;
    }

    public static List<Record> read(Path table) throws IOException {
        List<Record> rows = new ArrayList<>();
        try (CloseableIterable<Record> records =
                IcebergGenerics.read(new HadoopTables().load(table.toString())).build()) {
            records.forEach(rows::add);
        }
        return rows;
    }

    public static List<Long> readIds(Path table) throws IOException {
        return read(table).stream().map(row -> row.get(0, Long.class)).sorted().toList();
    }

    public static Path path(WrittenFile file) {
        return Path.of(file.location().substring("file:".length()));
    }

    /** Operations whose first commits go through {@code trouble}, which is given the real commit to run. */
    public static TableOperations intercept(
            WritePlan plan, int commits, ThrowingConsumer<RunnableWithException, Exception> trouble) {
        TableOperations real = plan.location().operations();
        int[] left = {commits};
        return (TableOperations) Proxy.newProxyInstance(
                real.getClass().getClassLoader(),
                new Class<?>[] {TableOperations.class},
                (proxy, method, arguments) -> {
                    if (method.getName().equals("commit") && left[0]-- > 0) {
                        trouble.accept(() -> real.commit((TableMetadata) arguments[0], (TableMetadata) arguments[1]));
                        return null;
                    }
                    try {
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}

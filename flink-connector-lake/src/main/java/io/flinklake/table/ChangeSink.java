package io.flinklake.table;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.read.RowMetadata;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.schema.FlinkTypes;
import io.flinklake.sink.batch.LakeSink;
import io.flinklake.sink.rowlevel.ChangeRows;
import io.flinklake.source.bounded.LakeSource;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.TableDefinition;
import io.flinklake.write.plan.ChangePlan;
import io.flinklake.write.plan.WriteRequest;
import io.flinklake.write.rowlevel.ChangeRequest;
import io.flinklake.write.rowlevel.TableRead;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeCasts;

/**
 * The sink of a DELETE, UPDATE or MERGE. The write is planned only after the rest of the job has been translated,
 * because it must know which scans of the statement read the target table. The sink also checks that the input rows
 * have the layout that it requested.
 */
public final class ChangeSink implements DataStreamSinkProvider {
    /** {@code FILE} and {@code POSITION} are the metadata columns that identify a row of the target table. */
    public static final Column.MetadataColumn FILE = place("$lake_file", RowMetadata.FILE);

    public static final Column.MetadataColumn POSITION = place("$lake_position", RowMetadata.POSITION);

    /**
     * Describes the rows that the statement's query produces; see {@link ChangeRows}.
     *
     * @param joinColumns the target columns that the join compares with source values, as positions among the DDL's
     *     physical columns
     */
    public record Spec(ChangeRequest request, ChangeRows.Form form, List<Integer> joinColumns) {}

    private final TableDefinition table;
    private final WriteRequest write;
    private final Spec spec;

    ChangeSink(TableDefinition table, WriteRequest write, Spec spec) {
        this.table = table;
        this.write = write;
        this.spec = spec;
    }

    private static Column.MetadataColumn place(String name, RowMetadata metadata) {
        return Column.metadata(name, metadata.type(), metadata.key(), true);
    }

    @Override
    public DataStreamSink<?> consumeDataStream(ProviderContext context, DataStream<RowData> input) {
        RowType arriving = ((InternalTypeInfo<RowData>) input.getType()).toRowType();
        checkTypes(arriving);
        List<ColumnRef> joinColumns = spec.joinColumns().stream()
                .map(column -> ColumnRef.of(table.declared().rowType(), column))
                .toList();
        ChangePlan plan = ChangePlan.of(table.location(), write, spec.request(), reads(input.getTransformation()));
        DataStreamSink<RowData> sink = input.sinkTo(new LakeSink(
                        plan, new ChangeRows(spec.form(), arriving, joinColumns), LakeTableSink.keyLookups(table)))
                .name(spec.request().statement() + " " + table.declared().name());
        Optional<Integer> configured = table.options().getOptional(LakeOptions.SINK_PARALLELISM);
        sink.getTransformation().setParallelism(configured.orElse(input.getParallelism()), configured.isPresent());
        return sink;
    }

    /**
     * Checks the types of the input's columns. The sink reads them by position, and the optimizer does not preserve
     * their names, so only the types can be checked here.
     */
    private void checkTypes(RowType arriving) {
        List<LogicalType> values = spec.request().values().getChildren();
        Stream<LogicalType> first = spec.form() == ChangeRows.Form.FLAT
                ? values.stream()
                : Stream.of(RowType.of(
                        Stream.concat(values.stream(), Stream.of(new IntType())).toArray(LogicalType[]::new)));
        List<LogicalType> expected = Stream.concat(
                        first,
                        Stream.of(FILE, POSITION)
                                .map(place -> place.getDataType().getLogicalType()))
                .toList();
        boolean holds =
                arriving.getFieldCount() == expected.size() + spec.joinColumns().size();
        for (int i = 0; holds && i < expected.size(); i++) {
            holds = LogicalTypeCasts.supportsAvoidingCast(
                    FlinkTypes.nullable(arriving.getTypeAt(i)), FlinkTypes.nullable(expected.get(i)));
        }
        if (!holds) {
            throw notUnderstood(table, spec, "its rows arrive as " + arriving + ", and not as " + expected);
        }
    }

    /**
     * Checks the column names of a query that Flink has translated. If Flink adds casts, it renames the columns to f0,
     * f1 and so on, so those names are accepted too.
     */
    static void checkNames(TableDefinition table, Spec spec, List<String> names) {
        List<String> asked = Stream.concat(
                        spec.request().values().getFieldNames().stream(), Stream.of(FILE.getName(), POSITION.getName()))
                .toList();
        List<String> numbered =
                IntStream.range(0, asked.size()).mapToObj(i -> "f" + i).toList();
        if (spec.form() == ChangeRows.Form.FLAT && !names.equals(asked) && !names.equals(numbered)) {
            throw notUnderstood(table, spec, "its rows have the columns " + names + ", and not " + asked);
        }
    }

    private List<TableRead> reads(Transformation<?> input) {
        List<TableRead> reads = new ArrayList<>();
        for (Transformation<?> step : new LinkedHashSet<>(input.getTransitivePredecessors())) {
            if (step instanceof SourceTransformation<?, ?, ?> scan && scan.getSource() instanceof LakeSource source) {
                addRead(source.target(), source.plan(), reads);
                source.plan().sides().forEach(side -> addRead(side.target(), side.plan(), reads));
            }
        }
        return reads;
    }

    private void addRead(ScanTarget scanned, ScanPlan plan, List<TableRead> reads) {
        boolean findsRows = plan.role() != ScanPlan.Role.QUERY;
        if (scanned instanceof SnapshotScan target && target.location().equals(table.location())) {
            reads.add(new TableRead(target, plan.filter(), findsRows));
        } else if (scanned instanceof SnapshotScan && findsRows) {
            throw notUnderstood(table, spec, "its rows are read from " + scanned.location());
        }
    }

    private static ValidationException notUnderstood(TableDefinition table, Spec spec, String shape) {
        return new ValidationException(
                "Cannot run %s on table %s with the plan that Flink made for it: %s. Nothing was changed."
                        .formatted(spec.request().statement(), table.declared().name(), shape));
    }
}

package io.flinklake.table;

import io.flinklake.table.options.SupportedOptions;
import io.flinklake.table.options.TableDefinition;
import java.time.ZoneId;
import java.util.Set;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** The entry point of {@code 'connector' = 'lake'}. */
public final class LakeTableFactory implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    public static final String IDENTIFIER = "lake";

    @Override
    public String factoryIdentifier() {
        return IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {

        return SupportedOptions.ALL;
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        TableDefinition definition = TableDefinition.of(this, context);
        if (definition.columnNames().isEmpty()) {
            throw new ValidationException(
                    "Cannot read table %s: it was declared without columns. Declare them, or create it in SQL, which takes them from the files. %s"
                            .formatted(definition.declared().name(), PlannerExtension.HOW_TO_ACTIVATE));
        }

        if (definition.declared().rowType().getChildren().stream()
                .anyMatch(column -> LogicalTypeChecks.hasNested(
                        column,
                        type -> type instanceof RowType
                                && !type.getChildren().stream().allMatch(LogicalType::isNullable)))) {
            LakeSession.of(context.getConfiguration()).noteRequiredFields();
        }
        return new LakeTableSource(
                definition, context.getConfiguration(), PlannerExtension.installInto(context.getConfiguration()));
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        // Install for sinks too, so that a session that has only written so far is told if our statements are inactive.
        PlannerExtension.installInto(context.getConfiguration());
        StatementContext.of(context.getConfiguration()).noteLakeSink();
        ResolvedCatalogTable table = context.getCatalogTable();
        if (table.getOrigin() instanceof ExistingTable
                && context.getConfiguration().get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH) {
            throw new ValidationException(
                    "Cannot skip CREATE TABLE IF NOT EXISTS ... AS for the existing table %s: Flink would add the rows to it. Nothing was written. %s"
                            .formatted(
                                    context.getObjectIdentifier().asSummaryString(), PlannerExtension.HOW_TO_ACTIVATE));
        }
        return table.getOrigin() instanceof PendingTable
                ? sinkWithoutLocation(context)
                : new LakeTableSink(
                        TableDefinition.of(this, context), table.getResolvedSchema(), context.getConfiguration(), null);
    }

    /**
     * Creates the sink for a table that its catalog has not stored yet, and that therefore has no location. The sink
     * can write only if the table is a {@link PendingTable}.
     */
    public static DynamicTableSink sinkWithoutLocation(Context context) {
        ResolvedCatalogTable table = context.getCatalogTable();
        return new LakeTableSink(
                DefinitionCheck.definition(context.getObjectIdentifier(), table),
                table.getResolvedSchema(),
                context.getConfiguration(),
                table.getOrigin() instanceof PendingTable pending ? pending : null);
    }

    static ZoneId sessionZone(ReadableConfig session) {
        String zone = session.get(TableConfigOptions.LOCAL_TIME_ZONE);
        return zone.equals(TableConfigOptions.LOCAL_TIME_ZONE.defaultValue())
                ? ZoneId.systemDefault()
                : ZoneId.of(zone);
    }
}

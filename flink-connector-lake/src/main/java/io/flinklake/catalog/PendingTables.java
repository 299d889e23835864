package io.flinklake.catalog;

import io.flinklake.catalog.definition.Definitions;
import io.flinklake.table.LakeTableFactory;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Defers the catalog changes of a CREATE TABLE AS or REPLACE TABLE. Flink drops the old table, creates the new one, and
 * looks it up to insert into it, all on one thread. The catalog stores nothing at that point, and answers the look-up
 * with a {@code PendingTable}.
 */
final class PendingTables {
    private record Entry(ObjectPath path, CatalogTable table) {}

    @SuppressWarnings("ThreadLocalUsage") // Each catalog has its own, and an entry lives for one statement.
    private final ThreadLocal<Entry> entry = new ThreadLocal<>();

    void offer(ObjectPath path, CatalogTable table) {
        entry.set(new Entry(path, table));
    }

    /** Returns the offered table once, to the look-up of the statement that offered it. Other look-ups get empty. */
    Optional<CatalogTable> take(ObjectPath path) {
        Entry offered = entry.get();
        if (offered == null
                || !offered.path().equals(path)
                || !(CallingStatement.CREATE_TABLE_AS.isLookingUpItsTable()
                        || CallingStatement.REPLACE_TABLE.isLookingUpItsTable())) {
            return Optional.empty();
        }
        entry.remove();
        return Optional.of(offered.table());
    }

    /**
     * Returns a sink factory that needs no location, while a CREATE TABLE AS or REPLACE TABLE is being prepared. With
     * {@code table.rtas-ctas.atomicity-enabled}, Flink first creates a sink from the bare DDL, only to see whether it
     * supports staging. The normal factory would refuse that DDL, because it does not say where the table is.
     */
    static Optional<Factory> stagingProbeFactory() {
        return CallingStatement.CREATE_TABLE_AS.isBeingPrepared() || CallingStatement.REPLACE_TABLE.isBeingPrepared()
                ? Optional.of(new StagingProbeFactory())
                : Optional.empty();
    }

    private static final class StagingProbeFactory implements DynamicTableSinkFactory {
        @Override
        public DynamicTableSink createDynamicTableSink(Context context) {
            return Definitions.covers(context.getCatalogTable())
                    ? FactoryUtil.discoverFactory(
                                    context.getClassLoader(),
                                    DynamicTableSinkFactory.class,
                                    context.getCatalogTable().getOptions().get(FactoryUtil.CONNECTOR.key()))
                            .createDynamicTableSink(context)
                    : LakeTableFactory.sinkWithoutLocation(context);
        }

        @Override
        public String factoryIdentifier() {
            return LakeTableFactory.IDENTIFIER;
        }

        @Override
        public Set<ConfigOption<?>> requiredOptions() {
            return Set.of();
        }

        @Override
        public Set<ConfigOption<?>> optionalOptions() {
            return Set.of();
        }
    }
}

package io.flinklake.catalog;

import io.flinklake.catalog.system.SystemTableFactory;
import io.flinklake.table.LakeTableFactory;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Offers a catalog's secrets to the session that plans one of its tables, and leaves the rest to the table's connector.
 * The SQL gateway, for one, plans each statement with a new class loader.
 */
record CatalogTableFactory(LakeCatalog catalog) implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        return connector(DynamicTableSourceFactory.class, context).createDynamicTableSource(context);
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        if (SystemTableFactory.IDENTIFIER.equals(
                context.getCatalogTable().getOptions().get(FactoryUtil.CONNECTOR.key()))) {
            throw new ValidationException("Cannot write to %s: it is a system table. Name the table itself."
                    .formatted(context.getObjectIdentifier().asSummaryString()));
        }
        return connector(DynamicTableSinkFactory.class, context).createDynamicTableSink(context);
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

    /** The table may be a temporary one of any connector. */
    private <F extends Factory> F connector(Class<F> kind, Context context) {
        catalog.offerSecretsTo(context.getClassLoader());
        return FactoryUtil.discoverFactory(
                context.getClassLoader(),
                kind,
                context.getCatalogTable().getOptions().getOrDefault(FactoryUtil.CONNECTOR.key(), ""));
    }
}

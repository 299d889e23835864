package io.flinklake.catalog;

import io.flinklake.table.LakeTableFactory;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;

/** The entry point of {@code 'type' = 'lake'}. Unknown options are passed on to the Iceberg catalog. */
public final class LakeCatalogFactory implements CatalogFactory {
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

    @Override
    public Catalog createCatalog(Context context) {
        return new LakeCatalog(
                context.getName(), context.getOptions(), context.getClassLoader(), context.getConfiguration());
    }
}

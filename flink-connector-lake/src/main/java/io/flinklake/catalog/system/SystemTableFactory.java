package io.flinklake.catalog.system;

import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.column.ScanContext;
import io.flinklake.table.options.CatalogOptions;
import io.flinklake.table.options.LakeOptions;
import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.InputFormatProvider;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;

/** The connector that the catalog gives its system tables. */
public final class SystemTableFactory implements DynamicTableSourceFactory {
    public static final String IDENTIFIER = "lake-system";
    static final ConfigOption<String> KIND =
            ConfigOptions.key("system-table").stringType().noDefaultValue();

    @Override
    public String factoryIdentifier() {
        return IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(KIND);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Stream.of(CatalogOptions.ALL, Set.of(LakeOptions.BRANCH), ChangesTable.OPTIONS)
                .<ConfigOption<?>>flatMap(Collection::stream)
                .collect(Collectors.toSet());
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        FactoryUtil.TableFactoryHelper helper = FactoryUtil.createTableFactoryHelper(this, context);
        helper.validateExcept(CatalogOptions.PREFIX);
        String kind = helper.getOptions().get(KIND);
        if (!SystemTable.KINDS.contains(kind)) {
            throw new ValidationException("Invalid value '%s' for option 'system-table'. Use one of %s."
                    .formatted(kind, new TreeSet<>(SystemTable.KINDS)));
        }
        TableLocation location = CatalogOptions.location(context);
        RowType type = (RowType) context.getPhysicalRowDataType().getLogicalType();
        if (kind.equals(SystemTable.CHANGES)) {
            return ChangesTable.of(
                    context.getObjectIdentifier().asSummaryString(),
                    location,
                    type,
                    helper.getOptions(),
                    context.getConfiguration());
        }
        for (ConfigOption<?> option : ChangesTable.OPTIONS) {
            if (helper.getOptions().getOptional(option).isPresent()) {
                throw new ValidationException(
                        "Invalid option '%s': of the system tables, only $changes takes it. Remove it."
                                .formatted(option.key()));
            }
        }
        if (!SystemTable.OF_ALL_BRANCHES.contains(kind)) {
            return new Source(location, kind, type);
        }
        if (helper.getOptions().getOptional(LakeOptions.BRANCH).isPresent()) {
            // Loading refuses a branch that does not exist.
            location.load();
        }
        return new Source(location.main(), kind, type);
    }

    private record Source(TableLocation location, String kind, RowType type) implements ScanTableSource {
        @Override
        public ChangelogMode getChangelogMode() {
            return ChangelogMode.insertOnly();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            return InputFormatProvider.of(new SystemTableInput(location, kind, type), 1);
        }

        @Override
        public DynamicTableSource copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return IDENTIFIER;
        }
    }
}

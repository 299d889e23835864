package io.flinklake.catalog;

import io.flinklake.schema.DeclaredTable;
import io.flinklake.schema.HistoryDefaults;
import io.flinklake.schema.Waterline;
import io.flinklake.schema.WriteProperties;
import io.flinklake.secret.Secrets;
import io.flinklake.table.options.CatalogOptions;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.StoredProperties;
import io.flinklake.write.plan.PartitionTerm;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.util.TimeUtils;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortField;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PropertyUtil;

/** Reconstructs a table's connector options from its Iceberg metadata, whether we or another engine wrote that. */
final class StoredOptions {
    /** The property prefix for options that have no native form in Iceberg's metadata, and are stored as text. */
    static final String PREFIX = "lake.option.";

    private static final Set<String> WITH_OWN_FORM = Set.of(
            FactoryUtil.CONNECTOR.key(),
            LakeOptions.SORT_BY.key(),
            LakeOptions.PARTITIONING.key(),
            LakeOptions.FORMAT_VERSION.key(),
            LakeOptions.APPEND_ONLY.key(),
            LakeOptions.WATERLINE_LATENESS.key());
    private static final String COLUMN = ".column.";

    private StoredOptions() {}

    static boolean isKeptAsText(String option) {
        return !WITH_OWN_FORM.contains(option) && !StoredProperties.covers(option) && !CatalogOptions.covers(option);
    }

    static Map<String, String> of(TableMetadata table, StoredDdl ddl, List<String> key) {
        Map<String, String> options = new TreeMap<>(PropertyUtil.propertiesWithPrefix(table.properties(), PREFIX));
        // A stored property must not be able to point the table, or its catalog's secrets, at another location.
        options.keySet().removeIf(option -> !isKeptAsText(option) || option.equals(LakeOptions.PATH.key()));
        table.properties().forEach((name, value) -> {
            // Leave out user properties that look like secrets, because Flink prints options in plans and errors.
            if (StoredProperties.isUserDefined(name)
                    ? !Secrets.looksSecret(name) && !Secrets.mayHoldSecret(value)
                    : StoredProperties.covers(name)
                            && !HistoryDefaults.isDefault(table.properties(), name)
                            && isValid(name, value, table.schema())) {
                options.put(name, value);
            }
        });
        StoredProperties.listUserDefined(options)
                .ifPresent(list -> options.put(CatalogOptions.USER_PROPERTIES.key(), list));
        if (table.formatVersion() == 2) {
            options.put(LakeOptions.FORMAT_VERSION.key(), "2");
        }
        if (table.propertyAsBoolean(DeclaredTable.APPEND_ONLY, false)) {
            options.put(LakeOptions.APPEND_ONLY.key(), "true");
        }
        List<PartitionTerm> terms = PartitionTerm.in(table.spec(), table.schema());
        if (!terms.isEmpty()) {
            options.put(
                    LakeOptions.PARTITIONING.key(),
                    terms.stream().map(PartitionTerm::toString).collect(Collectors.joining(", ")));
        }
        String keyOrder = key.stream().map(StoredOptions::quoted).collect(Collectors.joining(", "));
        sortBy(table)
                .filter(order -> !order.equals(keyOrder))
                .ifPresent(order -> options.put(LakeOptions.SORT_BY.key(), order));
        Waterline waterline = Waterline.storedIn(table.properties());
        // Show the lateness only with its watermark, since the connector refuses the option without one. Writers
        // enforce the stored waterline either way.
        if (waterline != null
                && ddl.watermark()
                        .filter(watermark ->
                                watermark.column().equals(table.schema().findColumnName(waterline.fieldId())))
                        .filter(watermark -> watermark.expression().matches("(?i)`?SOURCE_WATERMARK`?\\(\\)"))
                        .isPresent()) {
            options.put(LakeOptions.WATERLINE_LATENESS.key(), TimeUtils.formatWithHighestUnit(waterline.lateness()));
        }
        return options;
    }

    /** Returns the sort order as a {@code sort-by} value, or empty if it has transforms, which that cannot express. */
    private static Optional<String> sortBy(TableMetadata table) {
        List<SortField> fields = table.sortOrder().fields();
        if (!fields.stream().allMatch(field -> field.transform().isIdentity())) {
            return Optional.empty();
        }
        return Optional.of(fields.stream()
                .map(field -> {
                    boolean descending = field.direction() == SortDirection.DESC;
                    boolean last = field.nullOrder() == NullOrder.NULLS_LAST;
                    return quoted(table.schema().findColumnName(field.sourceId()))
                            + (descending ? " DESC" : "")
                            + (descending == last ? "" : " " + field.nullOrder());
                })
                .collect(Collectors.joining(", ")));
    }

    private static String quoted(String name) {
        return name.matches("\\w+") ? name : EncodingUtils.escapeIdentifier(name);
    }

    /** Whether a stored property is valid as an option. Another engine may store values that the connector refuses. */
    private static boolean isValid(String name, String value, Schema schema) {
        try {
            if (StoredProperties.isRetention(name)) {
                StoredProperties.checkRetention(name, value);
            } else {
                WriteProperties.check(Map.of(name, value));
            }
        } catch (ValidationException e) {
            return false;
        }
        return !name.contains(COLUMN)
                || schema.findField(name.substring(name.indexOf(COLUMN) + COLUMN.length())) != null;
    }
}

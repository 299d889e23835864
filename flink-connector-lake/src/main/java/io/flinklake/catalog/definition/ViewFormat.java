package io.flinklake.catalog.definition;

import io.flinklake.schema.FlinkTypes;
import io.flinklake.schema.IcebergTypes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogView;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.view.SQLViewRepresentation;
import org.apache.iceberg.view.ViewProperties;
import org.apache.iceberg.view.ViewVersion;

/**
 * Converts between Flink's views and the parts of Iceberg's view format.
 *
 * @param catalog the catalog's name in this session
 * @param isDatabase whether the catalog has a database of some name
 */
record ViewFormat(String catalog, Predicate<String> isDatabase) {
    static final String DIALECT = "flink";

    /** The name that the catalog had when the view was written. Flink qualifies all names in the query with it. */
    private static final String OWN_NAME = "lake.catalog-name";

    private static final String NAME = "`((?:[^`]|``)*+)`";

    /** A string literal, or a name with its catalog and database. */
    private static final Pattern FULL_NAME =
            Pattern.compile("'[^']*+'|" + NAME + "(?:\\." + NAME + "\\." + NAME + ")?");

    /** A string literal, or the catalog and the database at the start of a name. */
    private static final Pattern QUALIFIER =
            Pattern.compile("'[^']*+'|" + NAME + "(?:\\." + NAME + "(\\.)?)?(?:" + NAME + "\\.?)*+");

    /** Refuses a view that cannot be stored. */
    Schema schema(ObjectPath path, ResolvedCatalogView view) {
        StoredSecrets.checkQuery(path, view.getExpandedQuery());
        RowType columns = (RowType) FlinkTypes.nullable(
                view.getResolvedSchema().toPhysicalRowDataType().getLogicalType());
        return new Schema(IcebergTypes.of(path.getFullName(), columns, 3).fields());
    }

    Map<String, String> properties(ResolvedCatalogView view) {
        Map<String, String> properties = new HashMap<>(Map.of(OWN_NAME, catalog));
        if (view.getComment() != null && !view.getComment().isEmpty()) {
            properties.put(ViewProperties.COMMENT, view.getComment());
        }
        return properties;
    }

    CatalogBaseTable toFlink(ObjectPath path, Schema stored, ViewVersion version, Map<String, String> properties) {
        SQLViewRepresentation query = version.representations().stream()
                .filter(SQLViewRepresentation.class::isInstance)
                .map(SQLViewRepresentation.class::cast)
                .max(Comparator.comparing(each -> each.dialect().equalsIgnoreCase(DIALECT)))
                .orElseThrow(() -> new ValidationException(
                        "Cannot read view %s: it has no SQL text. Use the engine that made it.".formatted(path)));
        org.apache.flink.table.api.Schema.Builder columns = org.apache.flink.table.api.Schema.newBuilder();
        List<String> types = new ArrayList<>();
        for (NestedField field : stored.columns()) {
            LogicalType type = FlinkTypes.nullable(
                    FlinkTypes.of(field.type()).orElse(DataTypes.BYTES().getLogicalType()));
            columns.column(field.name(), DataTypes.of(type)).withComment(field.doc());
            types.add(type.asSerializableString());
        }
        String writtenAs = properties.get(OWN_NAME);
        String expanded = writtenAs != null && query.dialect().equals(DIALECT)
                ? renamed(query.sql(), writtenAs)
                : new ForeignQuery(
                                path.getFullName(),
                                query.dialect(),
                                Objects.requireNonNullElse(version.defaultCatalog(), catalog),
                                version.defaultNamespace().isEmpty()
                                        ? path.getDatabaseName()
                                        : version.defaultNamespace().toString(),
                                types,
                                query.sql())
                        .format();
        return CatalogView.of(columns.build(), properties.get(ViewProperties.COMMENT), query.sql(), expanded, Map.of());
    }

    /** The tables and views of this catalog that an expanded query names. */
    Stream<ObjectPath> sources(String query) {
        return FULL_NAME
                .matcher(query)
                .results()
                .filter(name -> name.group(3) != null && unescape(name.group(1)).equals(catalog))
                .map(name -> new ObjectPath(unescape(name.group(2)), unescape(name.group(3))))
                .filter(path -> isDatabase.test(path.getDatabaseName()));
    }

    /** Makes a query refer to this catalog, whatever the session calls it. */
    private String renamed(String query, String writtenAs) {
        return writtenAs.equals(catalog)
                ? query
                : QUALIFIER.matcher(query).replaceAll(name -> {
                    boolean isOurs = name.group(3) != null
                            && unescape(name.group(1)).equals(writtenAs)
                            && isDatabase.test(unescape(name.group(2)));
                    return Matcher.quoteReplacement(
                            isOurs
                                    ? EncodingUtils.escapeIdentifier(catalog)
                                            + query.substring(name.end(1) + 1, name.end())
                                    : name.group());
                });
    }

    private static String unescape(String name) {
        return name.replace("``", "`");
    }
}

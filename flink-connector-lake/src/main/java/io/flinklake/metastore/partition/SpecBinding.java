package io.flinklake.metastore.partition;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.LakeInternals;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Gives each partition spec the column types with which its manifests must be read and written. Iceberg's library takes
 * them from the current schema, which goes wrong in two cases:
 *
 * <ul>
 *   <li>A former partition column has been dropped. The library would write its values as NULL into every manifest that
 *       a commit merges, and deletes would no longer find their partition. The column is added back for its spec.
 *   <li>The column is of type {@code fixed}. The library writes and expects a length before each value, which is
 *       invalid Avro that PyIceberg cannot read. Declared as {@code binary}, the same bytes are valid for both.
 * </ul>
 *
 * Nothing of this reaches the table's metadata file, where a spec names only field ids.
 */
public final class SpecBinding {
    private SpecBinding() {}

    /** The metadata with its specs rebound, or the same object if neither case applies. */
    public static TableMetadata apply(TableMetadata table, FileIO io) {
        if (table.specs().stream().noneMatch(SpecBinding::needsBinding)) {
            return table;
        }
        return LakeInternals.withSpecs(
                table,
                table.specs().stream()
                        .map(spec -> needsBinding(spec) ? LakeInternals.bind(spec, schemaFor(spec, table, io)) : spec)
                        .toList());
    }

    /**
     * Whether a schema lacks a source column of one of the table's specs, or gives it a type that Iceberg's library
     * mishandles.
     */
    public static boolean needsRebinding(Schema schema, Table table) {
        return table.specs().values().stream().anyMatch(spec -> needsRebinding(schema, spec));
    }

    /** Whether the table's manifests may have partition values of type {@code fixed}. */
    static boolean hasFixedValues(TableMetadata table) {
        return table.specs().stream()
                .flatMap(spec -> spec.fields().stream())
                .anyMatch(field ->
                        table.schemas().stream().anyMatch(schema -> isFixed(schema.findType(field.sourceId()))));
    }

    private static boolean needsBinding(PartitionSpec spec) {
        return needsRebinding(spec.schema(), spec);
    }

    private static boolean needsRebinding(Schema schema, PartitionSpec spec) {
        return spec.fields().stream()
                .map(field -> schema.findType(field.sourceId()))
                .anyMatch(type -> type == null || isFixed(type));
    }

    private static boolean isFixed(@Nullable Type type) {
        return type != null && type.typeId() == Type.TypeID.FIXED;
    }

    /**
     * The schema to bind a spec to. The current columns come first and keep their current names, since filters are
     * bound to the same schema.
     */
    private static Schema schemaFor(PartitionSpec spec, TableMetadata table, FileIO io) {
        Set<Integer> sources =
                spec.fields().stream().map(PartitionField::sourceId).collect(Collectors.toSet());
        List<NestedField> columns = new ArrayList<>(table.schema().columns());
        for (int id : sources) {
            if (table.schema().findField(id) == null) {
                lastType(id, spec, table, io)
                        .ifPresent(type -> columns.add(NestedField.optional(id, "dropped_field_" + id, type)));
            }
        }
        return new Schema(table.currentSchemaId(), withoutFixed(columns, sources));
    }

    private static List<NestedField> withoutFixed(List<NestedField> fields, Set<Integer> sources) {
        return fields.stream()
                .map(field -> {
                    Type type = field.type();
                    if (type.isStructType()) {
                        type = Types.StructType.of(
                                withoutFixed(type.asStructType().fields(), sources));
                    } else if (isFixed(type) && sources.contains(field.fieldId())) {
                        type = Types.BinaryType.get();
                    }
                    return NestedField.builder()
                            .withId(field.fieldId())
                            .withName(field.name())
                            .isOptional(field.isOptional())
                            .ofType(type)
                            .build();
                })
                .toList();
    }

    /**
     * The last known type of a dropped column. If expiry has removed every schema that had the column, the type is
     * taken from a manifest, which embeds the schema that it was written with.
     */
    private static Optional<Type> lastType(int id, PartitionSpec spec, TableMetadata table, FileIO io) {
        Optional<Type> known = firstType(
                id,
                table.schemas().stream()
                        .sorted(Comparator.comparingInt(Schema::schemaId).reversed()));
        if (known.isPresent() || table.currentSnapshot() == null) {
            return known;
        }
        return firstType(
                id,
                table.currentSnapshot().allManifests(io).stream()
                        .filter(manifest -> manifest.partitionSpecId() == spec.specId())
                        .map(manifest -> schemaOf(manifest, io)));
    }

    private static Optional<Type> firstType(int id, Stream<Schema> schemas) {
        return schemas.map(schema -> schema.findType(id))
                .filter(Objects::nonNull)
                .findFirst();
    }

    private static Schema schemaOf(ManifestFile manifest, FileIO io) {
        try (DataFileStream<Object> avro =
                new DataFileStream<>(io.newInputFile(manifest).newStream(), new GenericDatumReader<>())) {
            return SchemaParser.fromJson(avro.getMetaString("schema"));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read manifest " + manifest.path() + ": " + e, e);
        }
    }
}

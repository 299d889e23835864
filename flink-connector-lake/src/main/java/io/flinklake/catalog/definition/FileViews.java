package io.flinklake.catalog.definition;

import io.flinklake.metastore.CatalogConfig;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.catalog.ResolvedCatalogView;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.view.ImmutableSQLViewRepresentation;
import org.apache.iceberg.view.ImmutableViewVersion;
import org.apache.iceberg.view.ViewMetadata;
import org.apache.iceberg.view.ViewMetadataParser;
import org.apache.iceberg.view.ViewVersion;
import org.jspecify.annotations.Nullable;

/** Views as Iceberg's view metadata files, for a catalog that cannot hold views itself. */
final class FileViews extends FileStore {
    private final ViewFormat format;

    FileViews(CatalogConfig config, ViewFormat format) {
        super(new DefinitionFiles(config, "views"));
        this.format = format;
    }

    @Override
    CatalogBaseTable parse(ObjectPath path, String text) {
        ViewMetadata view = ViewMetadataParser.fromJson(text);
        return format.toFlink(path, view.schema(), view.currentVersion(), view.properties());
    }

    @Override
    String format(ObjectPath path, ResolvedCatalogBaseTable<?> definition, @Nullable String old) {
        ResolvedCatalogView view = (ResolvedCatalogView) definition;
        Schema schema = format.schema(path, view);
        ViewVersion version = ImmutableViewVersion.builder()
                .versionId(1)
                .schemaId(schema.schemaId())
                .timestampMillis(System.currentTimeMillis())
                .defaultNamespace(Namespace.of(path.getDatabaseName()))
                .addRepresentations(ImmutableSQLViewRepresentation.builder()
                        .dialect(ViewFormat.DIALECT)
                        .sql(view.getExpandedQuery())
                        .build())
                .build();
        ViewMetadata.Builder next =
                old == null ? ViewMetadata.builder() : ViewMetadata.buildFrom(ViewMetadataParser.fromJson(old));
        return ViewMetadataParser.toJson(
                next.setLocation(files.folder(path))
                        .setProperties(format.properties(view))
                        .setCurrentVersion(version, schema)
                        .build(),
                true);
    }
}

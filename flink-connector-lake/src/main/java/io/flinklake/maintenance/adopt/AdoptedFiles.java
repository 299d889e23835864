package io.flinklake.maintenance.adopt;

import io.flinklake.io.ProgressLog;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.format.ChunkMetadata;
import io.flinklake.parquet.format.Codec;
import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.folder.HivePartitions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;

/** Validates the files to import against one state of a table, and builds their manifest entries. */
final class AdoptedFiles {
    private final SourceFolder source;
    private final Schema schema;
    private final PartitionSpec spec;
    private final NameMapping mapping;
    private final MetricsConfig metrics;

    private AdoptedFiles(SourceFolder source, Table table) {
        this.source = source;
        this.schema = table.schema();
        this.spec = table.spec();
        this.mapping = NameMappingParser.fromJson(nameMapping(table));
        this.metrics = MetricsConfig.forTable(table);
    }

    /** Returns the manifest entries of the source's files. Files without rows are validated, but left out. */
    static List<DataFile> of(SourceFolder source, Table table) {
        AdoptedFiles adopted = new AdoptedFiles(source, table);
        ProgressLog progress = new ProgressLog(
                "Reading the footers in " + source.location(), source.files().size());
        List<DataFile> entries = new ArrayList<>();
        for (FileTask file : source.files()) {
            source.inspect(file, parquet -> adopted.entry(file, parquet)).ifPresent(entries::add);
            progress.advance();
        }
        return entries;
    }

    /**
     * Returns the table's name mapping as JSON, or a new one if it has none. An existing mapping is never changed,
     * because files that were imported earlier are read through it.
     */
    static String nameMapping(Table table) {
        String stored = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        return stored != null ? stored : NameMappingParser.toJson(MappingUtil.create(table.schema()));
    }

    private Optional<DataFile> entry(FileTask file, ParquetFile parquet) {
        FileBinding fit = new FileBinding(parquet, schema, mapping, spec.identitySourceIds());
        checkChunks(parquet.footer(), file.length());
        List<ZoneMap> zones = fit.zones();
        if (zones.isEmpty()) {
            return Optional.empty();
        }
        fit.checkValues(zones);
        PartitionData partition =
                new FilePartition(spec, fit, source.foldersBelow(file), HivePartitions.namedBy(file.path())).find();
        DataFiles.Builder entry = DataFiles.builder(spec)
                .withPath(file.path())
                .withFormat(FileFormat.PARQUET)
                .withFileSizeInBytes(file.length())
                .withMetrics(FooterMetrics.of(parquet.footer(), fit, zones, metrics))
                .withSplitOffsets(parquet.rowGroupStarts().stream().sorted().toList());
        return Optional.of((spec.isPartitioned() ? entry.withPartition(partition) : entry).build());
    }

    /**
     * Refuses a damaged footer or an unsupported codec. Parsing a column chunk's metadata also refuses an encrypted
     * column.
     */
    private static void checkChunks(Footer footer, long length) {
        List<SchemaNode> leaves = footer.schema().leaves().toList();
        for (Footer.RowGroup group : footer.rowGroups()) {
            for (SchemaNode leaf : leaves) {
                ChunkMetadata chunk = footer.chunk(group, leaf);
                if (chunk.pages().bytes().end() > length
                        || (leaf.levels().repetition() == 0 && chunk.pages().valueCount() != group.rowCount())) {
                    throw new IncompatibleFileException(
                            "it is damaged: its footer does not fit the pages of column `%s`. Restore it from a copy."
                                    .formatted(leaf.name()));
                }
                if (chunk.pages().codec() == Codec.LZO) {
                    throw new IncompatibleFileException(
                            "it is compressed with LZO, which is not supported. Write it with another codec.");
                }
            }
        }
    }
}

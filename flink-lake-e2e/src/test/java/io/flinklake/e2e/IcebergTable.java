package io.flinklake.e2e;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;

/** A table as Iceberg's own writers and reader see it: another engine, and the independent answer. */
public final class IcebergTable {
    public final Path path;
    private final Table table;

    private IcebergTable(Path path, Table table) {
        this.path = path;
        this.table = table;
    }

    /** With small row groups and pages, so that a few rows already make many. */
    public static IcebergTable create(Path path, Schema schema, PartitionSpec spec, int formatVersion) {
        Map<String, String> properties = Map.of(
                "format-version", String.valueOf(formatVersion),
                "write.parquet.row-group-size-bytes", "4000",
                "write.parquet.page-row-limit", "20");
        return new IcebergTable(path, new HadoopTables().create(schema, spec, properties, path.toString()));
    }

    public static IcebergTable load(Path path) {
        return new IcebergTable(path, new HadoopTables().load(path.toString()));
    }

    /** A table of a catalog, on the local disk. */
    public static IcebergTable of(Table table) {
        return new IcebergTable(Path.of(table.location().replaceFirst("^file:", "")), table);
    }

    /** Its commits are safe while a job commits too. */
    public static IcebergTable besideOtherWriters(Path path) {
        return new IcebergTable(path, new BaseTable(new LinkingOperations(path), path.toString()));
    }

    /** The newest state. */
    public Table table() {
        table.refresh();
        return table;
    }

    public Record row(Object... values) {
        return record(table().schema().asStruct(), values);
    }

    public static Record record(Types.StructType type, Object... values) {
        Record record = GenericRecord.create(type);
        for (int i = 0; i < values.length; i++) {
            record.set(i, values[i]);
        }
        return record;
    }

    /** Commits one file for each partition. */
    public List<DataFile> append(List<Record> rows) {
        List<DataFile> files = write(rows);
        var append = table.newAppend();
        files.forEach(append::appendFile);
        append.commit();
        return files;
    }

    /** Rewrites the live rows into one file for each partition. */
    public void compact() {
        long snapshot = table().currentSnapshot().snapshotId();
        RewriteFiles rewrite = table.newRewrite().validateFromSnapshot(snapshot);
        for (FileScanTask task : listOf(table.newScan().useSnapshot(snapshot).planFiles())) {
            rewrite.deleteFile(task.file());
            task.deletes().forEach(rewrite::deleteFile);
        }
        write(listOf(IcebergGenerics.read(table).useSnapshot(snapshot).build())).forEach(rewrite::addFile);
        rewrite.commit();
    }

    /** Writes one file for each partition, and commits nothing. */
    public List<DataFile> write(List<Record> rows) {
        Map<PartitionKey, List<Record>> partitions = new LinkedHashMap<>();
        PartitionKey key = new PartitionKey(table().spec(), table.schema());
        InternalRecordWrapper wrapper = new InternalRecordWrapper(table.schema().asStruct());
        for (Record row : rows) {
            key.partition(wrapper.wrap(row));
            partitions
                    .computeIfAbsent(key.copy(), partition -> new ArrayList<>())
                    .add(row);
        }
        List<DataFile> files = new ArrayList<>();
        partitions.forEach((partition, records) -> {
            var writer =
                    writers().build().newDataWriter(names(FileFormat.PARQUET).newOutputFile(), table.spec(), partition);
            writer.write(records);
            close(writer);
            files.add(writer.toDataFile());
        });
        return files;
    }

    /** In version 3, the file must have no deletion vector yet. */
    public DeleteFile deletePositions(DataFile file, long... positions) {
        PartitionSpec spec = table().specs().get(file.specId());
        DeleteFile deletes;
        if (TableUtil.formatVersion(table) >= 3) {
            BaseDVFileWriter writer = new BaseDVFileWriter(names(FileFormat.PUFFIN), path -> null);
            Arrays.stream(positions)
                    .forEach(position -> writer.delete(file.location(), position, spec, file.partition()));
            close(writer);
            deletes = writer.result().deleteFiles().get(0);
        } else {
            var writer = writers()
                    .build()
                    .newPositionDeleteWriter(names(FileFormat.PARQUET).newOutputFile(), spec, file.partition());
            Arrays.stream(positions)
                    .forEach(position ->
                            writer.write(PositionDelete.<Record>create().set(file.location(), position)));
            close(writer);
            deletes = writer.toDeleteFile();
        }
        table.newRowDelta()
                .validateFromSnapshot(table.currentSnapshot().snapshotId())
                .addDeletes(deletes)
                .commit();
        return deletes;
    }

    /** Deletes from an unpartitioned table. The rows have all the table's columns, as some writers give them. */
    public void deleteEqual(List<String> keyColumns, Record... rows) {
        DeleteFile deletes = writeEqual(keyColumns, rows);
        table.newRowDelta().addDeletes(deletes).commit();
    }

    public DeleteFile writeEqual(List<String> keyColumns, Record... rows) {
        return writeEqual(table().spec(), null, keyColumns, rows);
    }

    /** For one partition, which may be of an earlier spec. */
    public DeleteFile writeEqual(PartitionSpec spec, StructLike partition, List<String> keyColumns, Record... rows) {
        int[] ids = keyColumns.stream()
                .mapToInt(name -> table().schema().findField(name).fieldId())
                .toArray();
        var writer = writers()
                .equalityFieldIds(ids)
                .equalityDeleteRowSchema(table.schema())
                .build()
                .newEqualityDeleteWriter(names(FileFormat.PARQUET).newOutputFile(), spec, partition);
        writer.write(List.of(rows));
        close(writer);
        return writer.toDeleteFile();
    }

    public List<Record> records() {
        return records(Expressions.alwaysTrue());
    }

    public List<Record> records(Expression filter) {
        return listOf(IcebergGenerics.read(table()).where(filter).build());
    }

    /** The rows by Iceberg's reader, in the form of {@link DuckDb#rows}. */
    public List<String> rows() {
        return rows(records());
    }

    public List<String> rows(List<Record> records) {
        // Where a file has deletes, the reader appends the row's position.
        int[] columns = IntStream.range(0, table().schema().columns().size()).toArray();
        return DuckDb.asRows(records.stream()
                .map(record -> Row.project((Row) asFlink(record), columns))
                .toList());
    }

    public List<FileScanTask> files() {
        return listOf(table().newScan().includeColumnStats().planFiles());
    }

    public static <T> List<T> listOf(CloseableIterable<T> items) {
        List<T> list = new ArrayList<>();
        items.forEach(list::add);
        close(items);
        return list;
    }

    private static Object asFlink(Object value) {
        if (value instanceof Record record) {
            return Row.of(IntStream.range(0, record.size())
                    .mapToObj(i -> asFlink(record.get(i)))
                    .toArray());
        } else if (value instanceof List<?> list) {
            return list.stream().map(IcebergTable::asFlink).toArray();
        } else if (value instanceof Map<?, ?> map) {
            Map<Object, Object> converted = new HashMap<>();
            map.forEach((key, entry) -> converted.put(asFlink(key), asFlink(entry)));
            return converted;
        } else if (value instanceof ByteBuffer bytes) {
            return ByteBuffers.toByteArray(bytes);
        }
        return value instanceof OffsetDateTime time ? time.toInstant() : value;
    }

    private GenericFileWriterFactory.Builder writers() {
        return new GenericFileWriterFactory.Builder(table);
    }

    private OutputFileFactory names(FileFormat format) {
        return OutputFileFactory.builderFor(table, 0, 0).format(format).build();
    }

    private static void close(Closeable writer) {
        try {
            writer.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

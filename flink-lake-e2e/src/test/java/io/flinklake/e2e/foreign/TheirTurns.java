package io.flinklake.e2e.foreign;

import io.flinklake.e2e.IcebergTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.ReplaceSortOrder;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * The changes that Iceberg's library makes to table {@code t}. Each returns false if it does not apply.
 *
 * <p>Once a former partition column has been dropped, the library itself loses that column's partition values whenever it
 * writes a manifest of such a spec. So it merges no manifests here, and leaves the files of such specs alone.
 */
record TheirTurns(IcebergTable stored, Model model, Map<Long, List<String>> rowsBySnapshot) {
    /** A live row, and where it is stored. */
    private record Place(Model.Entry row, FileScanTask file, long position) {}

    boolean append() {
        List<Model.Entry> rows = model.newRows();
        AppendFiles append = table().newFastAppend();
        write(rows).forEach(append::appendFile);
        append.commit();
        model.put(rows);
        return true;
    }

    boolean deletePosition() {
        Optional<Place> place =
                anyRow().filter(found -> found.file().deletes().stream().noneMatch(ContentFileUtil::isDV));
        place.ifPresent(found -> {
            withoutMerging(() -> stored.deletePositions(found.file().file(), found.position()));
            model.rows.remove(found.row().id());
        });
        return place.isPresent();
    }

    /** An equality delete, with a new version of the row or without. */
    boolean deleteOrUpsertByKey() {
        Optional<Place> place = anyRow();
        place.ifPresent(found -> withoutMerging(() -> {
            PartitionSpec spec = found.file().spec();
            RowDelta delta = table().newRowDelta()
                    .addDeletes(stored.writeEqual(
                            spec,
                            spec.isPartitioned() ? found.file().file().partition() : null,
                            List.of("id"),
                            record(found.row())));
            model.rows.remove(found.row().id());
            if (model.random.nextBoolean()) {
                List<Model.Entry> next = List.of(model.version(found.row().id()));
                write(next).forEach(delta::addRows);
                model.put(next);
            }
            delta.commit();
        }));
        return place.isPresent();
    }

    /** Writes all rows anew as a "replace". As with Paimon, that may change a row. */
    boolean rewrite() {
        if (model.rows.isEmpty()) {
            return false;
        }
        if (model.random.nextInt(3) == 0) {
            model.put(List.of(model.version(model.pick(model.rows.keySet()))));
        }
        withoutMerging(() -> {
            RewriteFiles rewrite = table().newRewrite()
                    .validateFromSnapshot(table().currentSnapshot().snapshotId());
            for (FileScanTask file : stored.files()) {
                rewrite.deleteFile(file.file());
                file.deletes().forEach(rewrite::deleteFile);
            }
            write(model.rows.values()).forEach(rewrite::addFile);
            rewrite.commit();
        });
        return true;
    }

    boolean rewriteManifests() {
        if (table().currentSnapshot() == null || !stored.files().stream().allMatch(this::hasItsColumns)) {
            return false;
        }
        table().rewriteManifests().clusterBy(file -> 0).commit();
        return true;
    }

    boolean addColumn() {
        if (model.extras.size() >= 4) {
            return false;
        }
        Model.Extra extra = model.newExtra();
        table().updateSchema().addColumn(extra.name, extra.type).commit();
        return model.extras.add(extra);
    }

    boolean renameOrWidenColumn() {
        if (model.extras.isEmpty()) {
            return false;
        }
        Model.Extra extra = model.pick(model.extras);
        if (extra.type.typeId() == Type.TypeID.INTEGER && model.random.nextBoolean()) {
            table().updateSchema()
                    .updateColumn(extra.name, Types.LongType.get())
                    .commit();
            extra.type = Types.LongType.get();
        } else {
            String name = model.freeName();
            table().updateSchema().renameColumn(extra.name, name).commit();
            extra.name = name;
        }
        return true;
    }

    /** It first stops partitioning by the column. */
    boolean dropColumn() {
        if (model.extras.isEmpty()) {
            return false;
        }
        Model.Extra extra = model.pick(model.extras);
        if (isPartitionedBy(extra)) {
            table().updateSpec().removeField(partitionName(extra)).commit();
        }
        table().updateSchema().deleteColumn(extra.name).commit();
        return model.extras.remove(extra);
    }

    boolean changePartitioning() {
        if (model.extras.isEmpty()) {
            return false;
        }
        Model.Extra extra = model.pick(model.extras);
        UpdatePartitionSpec update = table().updateSpec();
        (isPartitionedBy(extra)
                        ? update.removeField(partitionName(extra))
                        : update.addField(partitionName(extra), Expressions.ref(extra.name)))
                .commit();
        return true;
    }

    boolean changeSortOrder() {
        ReplaceSortOrder order = table().replaceSortOrder();
        (model.random.nextBoolean() ? order.desc(model.pick(List.of("id", "v"))) : order).commit();
        return true;
    }

    /** Sets a tag, or a branch with rows of its own, in the place of the last one. */
    boolean moveRef() {
        Snapshot current = table().currentSnapshot();
        if (current == null) {
            return false;
        }
        boolean isTag = model.random.nextBoolean();
        String name = isTag ? "tag" : "branch";
        ManageSnapshots refs = table().manageSnapshots();
        if (table().refs().containsKey(name)) {
            refs = isTag ? refs.removeTag(name) : refs.removeBranch(name);
        }
        (isTag ? refs.createTag(name, current.snapshotId()) : refs.createBranch(name, current.snapshotId())).commit();
        if (!isTag) {
            List<Model.Entry> rows = new ArrayList<>(model.newRows());
            AppendFiles append = table().newFastAppend().toBranch(name);
            write(rows).forEach(append::appendFile);
            append.commit();
            rows.addAll(model.rows.values());
            rowsBySnapshot.put(table().snapshot(name).snapshotId(), Model.stable(rows));
        }
        return true;
    }

    boolean expire() {
        table().expireSnapshots()
                .expireOlderThan(Long.MAX_VALUE)
                .retainLast(2)
                .cleanExpiredMetadata(model.random.nextBoolean())
                .commit();
        return true;
    }

    private Optional<Place> anyRow() {
        List<FileScanTask> files =
                stored.files().stream().filter(this::hasItsColumns).toList();
        if (files.isEmpty()) {
            return Optional.empty();
        }
        FileScanTask file = model.pick(files);
        Schema columns = table().schema().select("id", "v");
        List<Record> rows = IcebergTable.listOf(Parquet.read(table().io().newInputFile(file.file()))
                .project(columns)
                .createReaderFunc(type -> GenericParquetReaders.buildReader(columns, type))
                .<Record>build());
        int position = model.random.nextInt(rows.size());
        return Optional.ofNullable(model.rows.get(rows.get(position).get(0, Long.class)))
                .filter(row -> row.v().equals(rows.get(position).get(1)))
                .map(row -> new Place(row, file, position));
    }

    private boolean hasItsColumns(FileScanTask file) {
        return file.spec().fields().stream().allMatch(field -> file.schema().findField(field.sourceId()) != null);
    }

    private void withoutMerging(Runnable commit) {
        table().updateProperties()
                .set(TableProperties.MANIFEST_MERGE_ENABLED, "false")
                .commit();
        commit.run();
        table().updateProperties()
                .remove(TableProperties.MANIFEST_MERGE_ENABLED)
                .commit();
    }

    private boolean isPartitionedBy(Model.Extra extra) {
        return table().spec().fields().stream().anyMatch(field -> field.name().equals(partitionName(extra)));
    }

    private static String partitionName(Model.Extra extra) {
        return "p" + extra.number;
    }

    private List<DataFile> write(Collection<Model.Entry> rows) {
        return stored.write(rows.stream().map(this::record).toList());
    }

    private Record record(Model.Entry row) {
        return IcebergTable.record(table().schema().asStruct(), model.values(row));
    }

    private Table table() {
        return stored.table();
    }
}

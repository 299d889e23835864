package io.flinklake.sink.rowlevel;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.plan.ChangePlan;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.RowChanges;
import io.flinklake.write.rowlevel.RowLineage;
import io.flinklake.write.rowlevel.StatementKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.FileScanTask;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Turns changes, which arrive in file order, into complete rows in the stored types. It fetches the old version of each
 * updated row by its position. So the columns that a statement does not set never pass through the DDL's types or
 * through the query's joins.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class RewriteOperator extends TableStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
    private static final long serialVersionUID = 1L;
    private static final int MAX_PENDING_ROWS = 16_384;
    private static final int MAX_PENDING_BYTES = 8 << 20;

    private final ChangePlan plan;
    private final ChangeRows input;
    private transient RowDataSerializer serializer;
    private transient RowChanges changes;
    private transient FilePositions matched;
    private transient FilePathDecoder fileName;
    private transient TaskReader reader;
    private transient @Nullable Map<String, FileScanTask> entries;
    private transient String pendingFile;
    private transient RoaringBitmap pendingPositions;
    private transient List<RowData> pendingValues;
    private transient long pendingBytes;

    public RewriteOperator(ChangePlan plan, ChangeRows input) {
        this.plan = plan;
        this.input = input;
    }

    public static RowType outputType(ChangePlan plan) {
        return RowChangeReports.among(plan.columns().getChildren());
    }

    @Override
    public void open() throws Exception {
        super.open();
        serializer = new RowDataSerializer(input.valuesType());
        changes = new RowChanges();
        matched = new FilePositions();
        fileName = new FilePathDecoder();
        reader = new TaskReader(plan.oldRows(), new ScanCounts());
        pendingFile = "";
        pendingPositions = new RoaringBitmap();
        pendingValues = new ArrayList<>();
    }

    @Override
    public void processElement(StreamRecord<RowData> record) throws IOException {
        RowData row = record.getValue();
        if (RowChangeReports.is(row)) {
            changes.add(RowChangeReports.read(row));
            return;
        }
        RowData values = row.getRow(LocateOperator.VALUES, serializer.getArity());
        if (row.getRowKind() == RowKind.INSERT) {
            output.collect(record.replace(newRow(values, null)));
            return;
        }
        String file = fileName.of(row.getString(LocateOperator.FILE));
        int position = Math.toIntExact(row.getLong(LocateOperator.POSITION));
        if (!matched.of(file).checkedAdd(position)) {
            throw new CommitRefusedException(
                    "Cannot run %s on table %s: more than one source row matches one target row (_pos %s of %s). Nothing was changed. Make the source unique on the columns of the ON condition."
                            .formatted(plan.request().statement(), plan.write().table(), position, file));
        }
        int action = input.action(values);
        if (action == ChangeRows.KEEP) {
            return;
        }
        changes.removed().of(file).add(position);
        if (plan.request().actions().get(action).kind() == StatementKind.UPDATE) {
            queue(file, position, serializer.toBinaryRow(values).copy());
        }
    }

    @Override
    public void endInput() throws IOException {
        flush();
        output.collect(new StreamRecord<>(RowChangeReports.of(changes, outputType(plan))));
    }

    @Override
    public void close() throws Exception {
        super.close();
        if (reader != null) {
            reader.close();
        }
    }

    private void queue(String file, int position, BinaryRowData values) {
        boolean continues =
                file.equals(pendingFile) && (pendingPositions.isEmpty() || position > pendingPositions.last());
        if (!continues || pendingValues.size() == MAX_PENDING_ROWS || pendingBytes > MAX_PENDING_BYTES) {
            flush();
        }
        pendingFile = file;
        pendingPositions.add(position);
        pendingValues.add(values);
        pendingBytes += values.getSizeInBytes();
    }

    private void flush() {
        if (pendingValues.isEmpty()) {
            return;
        }
        FileScanTask entry = entry(pendingFile);
        Long firstRowId = entry.file().firstRowId();
        int rowIdAt = RowLineage.rowIdIn(plan.oldRows());
        List<ColumnRef> columns = ColumnRef.all(plan.columns());
        Iterator<RowData> values = pendingValues.iterator();
        RowScope scope = RowScope.WHOLE_FILE.selecting(pendingPositions);
        try (FileScan scan = reader.scan(IcebergFiles.task(entry).withoutDeletes(), scope, columns, Filter.all())) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                VectorRow old = new VectorRow(batch.columns());
                for (int i = 0; i < batch.size(); i++) {
                    GenericRowData row = newRow(values.next(), old.at(i));
                    if (rowIdAt >= 0 && !old.isNullAt(rowIdAt)) {
                        row.setField(rowIdAt, old.getLong(rowIdAt));
                    } else if (rowIdAt >= 0 && firstRowId != null) {
                        row.setField(rowIdAt, firstRowId + batch.position(i));
                    }
                    changes.countUpdate();
                    output.collect(new StreamRecord<>(row));
                }
            }
        }
        if (values.hasNext()) {
            throw new IllegalStateException(
                    "Cannot update rows of " + pendingFile + ": it has fewer than were read from it");
        }
        pendingPositions = new RoaringBitmap();
        pendingValues.clear();
        pendingBytes = 0;
    }

    private GenericRowData newRow(RowData values, @Nullable RowData old) {
        GenericRowData row = new GenericRowData(plan.columns().getFieldCount() + 1);
        plan.assignments().apply(input.action(values), values, old, row);
        return row;
    }

    private FileScanTask entry(String file) {
        if (entries == null) {
            entries = plan.write()
                    .validation()
                    .rowSource()
                    .map(read -> read.target().entries(read.filter()))
                    .orElse(Map.of());
        }
        FileScanTask entry = entries.get(file);
        if (entry == null) {
            throw new IllegalStateException("Cannot update rows of " + file + ": it is no file of table "
                    + plan.write().table());
        }
        return entry;
    }
}

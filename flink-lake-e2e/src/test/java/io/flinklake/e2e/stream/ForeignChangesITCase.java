package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.StreamCase;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a stream emits for the commits of Iceberg's own writers. */
class ForeignChangesITCase extends StreamCase {
    private static final Schema SCHEMA = new Schema(
            List.of(
                    Types.NestedField.required(1, "id", Types.LongType.get()),
                    Types.NestedField.optional(2, "v", Types.StringType.get())),
            Set.of(1));

    private IcebergTable table;

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void positionAndEqualityDeletesRetractEachRowOnce(int version) {
        create(version);
        LiveQuery query = stream("SELECT * FROM t");
        DataFile file = table.append(rows(0, 100, "a")).get(0);

        table.deletePositions(file, 1, 2);
        table.deleteEqual(List.of("id"), table.row(2L, null), table.row(3L, null), table.row(1000L, null));
        table.append(rows(3, 4, "b"));
        table.deleteEqual(List.of("id"), table.row(3L, null), table.row(50L, null));
        table.append(rows(200, 201, "end"));

        query.awaitRows(table.rows());
        assertThat(query.log())
                .filteredOn(change -> change.startsWith("-"))
                .containsExactlyInAnyOrder("-D 1|a", "-D 2|a", "-D 3|a", "-D 3|b", "-D 50|a");
    }

    @Test
    void anUpsertByEqualityDeleteIsAnUpdate() {
        create(2);
        table.append(rows(0, 3, "a"));
        LiveQuery query = stream("SELECT v FROM t WHERE id > 0");

        table.table()
                .newRowDelta()
                .addDeletes(table.writeEqual(List.of("id"), table.row(1L, null)))
                .addRows(table.write(rows(1, 2, "b")).get(0))
                .commit();

        assertThat(query.awaitRows("a", "b").log()).hasSize(4).containsSubsequence("-U a", "+U b");
    }

    @Test
    void anEqualityDeleteOnAColumnAddedSinceTheStartIsApplied() {
        create(2);
        table.append(rows(0, 1, "a"));
        LiveQuery query = stream("SELECT * FROM t").awaitRows("0|a");

        table.table()
                .updateSchema()
                .addColumn("extra", Types.IntegerType.get())
                .renameColumn("v", "value")
                .commit();
        table.append(List.of(table.row(1L, "b", 7), table.row(2L, "c", 8)));
        table.deleteEqual(List.of("extra"), table.row(0L, null, 7));

        query.awaitRows("0|a", "2|c");
    }

    @Test
    void aCopyOnWriteEmitsOnlyWhatChangedAndACompactionNothing() {
        create(3);
        DataFile file = table.append(rows(0, 500, "a")).get(0);
        LiveQuery query = stream("SELECT * FROM t").awaitRows(table.rows());

        List<Record> rewritten = rows(1, 500, "a");
        rewritten.set(6, table.row(7L, "b"));
        DataFile copy = table.write(rewritten).get(0);
        table.table().newOverwrite().deleteFile(file).addFile(copy).commit();
        table.deletePositions(copy, 98);
        table.compact();
        table.table().rewriteManifests().clusterBy(any -> 0).commit();
        table.deletePositions(table.files().get(0).file(), 0);

        query.awaitRows(table.rows());
        assertThat(query.log().subList(500, query.log().size()))
                .containsExactlyInAnyOrder("-D 0|a", "-U 7|a", "+U 7|b", "-D 99|a", "-D 1|a");
    }

    @Test
    void aRemovedFileRetractsOnlyItsLiveRowsAndRemovedDeletesBringRowsBack() {
        create(2);
        DataFile file = table.append(rows(0, 3, "a")).get(0);
        DeleteFile deletes = table.deletePositions(file, 0);
        table.deletePositions(file, 1);
        LiveQuery query = stream("SELECT id FROM t").awaitRows("2");

        table.table().newRowDelta().removeDeletes(deletes).commit();
        query.awaitRows("0", "2");
        table.table().newDelete().deleteFile(file).commit();

        assertThat(query.awaitRows().log()).containsExactlyInAnyOrder("+I 2", "+I 0", "-D 0", "-D 2");
    }

    @Test
    void aTableOfFormatOneIsStreamedToo() {
        create(1);
        DataFile file = table.append(rows(0, 2, "a")).get(0);
        LiveQuery query = stream("SELECT id FROM t");

        table.append(rows(2, 3, "a"));
        table.table().newDelete().deleteFile(file).commit();

        query.awaitRows("2");
    }

    @Test
    void anAppendOnlyStreamPassesACompactionAndFailsOnARemovalOutsideItsFilter() {
        create(3);
        declare("(id BIGINT, v STRING)", "append-only=true");
        table.append(rows(0, 2, "a"));
        LiveQuery query = stream("SELECT id FROM t WHERE id < 10");

        table.append(rows(2, 3, "a"));
        table.compact();
        table.append(rows(3, 4, "a"));
        DataFile outside = table.append(rows(20, 22, "a")).get(0);
        assertThat(query.awaitRows("0", "1", "2", "3").log()).hasSize(4);
        table.deletePositions(outside, 0);

        query.awaitFailure("it is 'append-only'", "removed or rewrote rows");
    }

    private void create(int version) {
        table = IcebergTable.create(path, SCHEMA, PartitionSpec.unpartitioned(), version);
        declare(KEYED);
    }

    private List<Record> rows(long from, long to, String value) {
        return LongStream.range(from, to)
                .mapToObj(id -> IcebergTable.record(SCHEMA.asStruct(), id, value))
                .collect(Collectors.toList());
    }
}

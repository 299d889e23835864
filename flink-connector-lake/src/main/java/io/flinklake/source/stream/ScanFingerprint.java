package io.flinklake.source.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.read.FilterHash;
import io.flinklake.scan.SnapshotScan;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * Identifies what a stream emits, so that a restore can tell whether the query has changed. Columns are named by field
 * id, which a rename keeps. The hashes are stored in savepoints, so the texts that they are made of must not change.
 *
 * @param columns a hash of the emitted columns and of the primary key, with their types
 * @param filter the {@link FilterHash} of the pushed filter
 */
record ScanFingerprint(boolean appendOnly, UUID columns, UUID filter) {
    static ScanFingerprint of(StreamSpec spec) {
        return new ScanFingerprint(
                spec.appendOnly(),
                hash(text(spec.target(), spec.scan().columns()) + " key " + text(spec.target(), spec.key())),
                FilterHash.of(spec.target().table(), spec.scan().filter()));
    }

    private static String text(SnapshotScan table, List<ColumnRef> columns) {
        return columns.stream()
                .map(column ->
                        fieldId(table, column) + " " + column.type().copy(true).asSummaryString())
                .collect(Collectors.joining(","));
    }

    private static int fieldId(SnapshotScan table, ColumnRef column) {
        return table.table().at(column.path()).id();
    }

    private static UUID hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8));
    }
}

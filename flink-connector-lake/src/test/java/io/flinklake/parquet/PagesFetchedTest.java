package io.flinklake.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

/**
 * Pins the very pages that are fetched. The file has 4 row groups of 1,000 rows and pages of 100 rows, so a page is
 * named by its first row. Each value follows from its row number.
 */
class PagesFetchedTest {
    private static final int ROWS = 4000;
    private static final String SCHEMA = """
            required int64 id;
            required int64 scattered;
            optional binary label (STRING);
            optional group tags (LIST) { repeated group list { required int64 element; } }
            optional group attrs (MAP) { repeated group key_value { required int32 key; optional int64 value; } }
            optional group who { required int64 age; optional binary name (STRING); }""";
    private static final String COLUMNS = "id BIGINT, scattered BIGINT, label STRING, tags ARRAY<BIGINT>,"
            + " attrs MAP<INT, BIGINT>, who ROW<age BIGINT, name STRING>";
    private static final byte[] FILE = TestFiles.write(
            SCHEMA,
            ROWS,
            PagesFetchedTest::fill,
            writer -> writer.withRowGroupRowCountLimit(1000)
                    .withPageRowCountLimit(100)
                    .withDictionaryEncoding(false));

    private MemoryFile source = new MemoryFile(FILE);
    private Reading reading = new Reading(source, COLUMNS);

    private static void fill(Group group, int row) {
        group.append("id", (long) row).append("scattered", scattered(row)).append("label", "label " + row);
        Group tags = group.addGroup("tags");
        for (int i = 0; i < row % 4; i++) {
            tags.addGroup(0).add(0, (long) row + i);
        }
        group.addGroup("attrs").addGroup(0).append("key", row).append("value", -(long) row);
        group.addGroup("who").append("age", (long) row).append("name", "n" + row);
    }

    /** Each even number below 8,000 once, and some of every size in each page. */
    private static long scattered(int row) {
        return row * 997L % ROWS * 2;
    }

    @Test
    void aBitmapOfWholeRowGroups() {
        assertThat(read(Filter.all(), rows(1000, 2000, 3000, 4000), 0, 2)).hasSize(2000);
        assertThat(pages("id")).isEqualTo(pages("label")).isEqualTo(pageRange(1000, 2000, 3000, 4000));
        assertThat(pages("scattered")).isEmpty();
        assertThat(reading.counts.get(ScanCounts.Kind.ROW_GROUPS_SKIPPED)).isEqualTo(2);
        assertThat(source.reads).as("one read for each chunk, and the footer").hasSize(2 * 2 + 1);
    }

    @Test
    void aBitmapOfWholeRowGroupsWithAPredicate() {
        assertThat(read(between(0, 1850, 3120), rows(1000, 2000, 3000, 4000), 2))
                .hasSize(150 + 121);
        assertThat(pages("id")).as("only the pages in doubt").containsExactly(1800L, 3100L);
        assertThat(pages("label")).containsExactly(1800L, 1900L, 3000L, 3100L);
    }

    @Test
    void aBitmapOfSomePages() {
        assertThat(read(Filter.all(), rows(5, 6, 199, 201, 2750, 2760), 0, 2)).startsWith(5L, 199L, 200L, 2750L);
        assertThat(pages("id")).isEqualTo(pages("label")).containsExactly(0L, 100L, 200L, 2700L);
        assertThat(reading.counts.get(ScanCounts.Kind.PAGES_READ)).isEqualTo(8);
        assertThat(reading.counts.get(ScanCounts.Kind.PAGES_SKIPPED)).isEqualTo(32);
        assertThat(reading.counts.get(ScanCounts.Kind.BYTES_READ)).isEqualTo(source.bytesRead());
    }

    @Test
    void aBitmapOfSomePagesWithAPredicate() {
        Filter filter = Filter.in(reading.column(1), ValueSet.of(SortableValue.of(scattered(2755))));
        assertThat(read(filter, rows(5, 6, 199, 201, 2750, 2760), 2)).containsExactly(2755L);
        assertThat(pages("scattered")).containsExactly(0L, 100L, 200L, 2700L);
        assertThat(pages("label")).containsExactly(2700L);
    }

    @Test
    void aBitmapOfARowGroupAndSomePages() {
        assertThat(read(Filter.all(), rows(999, 2001, 3550, 3551), 2)).hasSize(1003);
        assertThat(pages("label")).isEqualTo(pageRange(900, 2100, 3500, 3600));
    }

    @Test
    void aBitmapOfARowGroupAndSomePagesWithAPredicate() {
        assertThat(read(between(0, 1950, 9999), rows(999, 2001, 3550, 3551), 2)).hasSize(52);
        assertThat(pages("id")).containsExactly(1900L);
        assertThat(pages("label")).containsExactly(1900L, 2000L, 3500L);
    }

    @Test
    void listsMapsAndStructsSkipPagesToo() {
        Map<Long, List<Object>> rows = reading.rows(
                List.of(reading.column(3), reading.column(4), reading.column(5)),
                Filter.all(),
                RowScope.WHOLE_FILE.selecting(rows(399, 401, 2502, 2503)));
        assertThat(rows.get(399L).toString()).isEqualTo("[[399, 400, 401], [[399, -399]], [399, n399]]");
        assertThat(rows.get(400L).toString()).isEqualTo("[[], [[400, -400]], [400, n400]]");
        for (String leaf :
                List.of("tags.list.element", "attrs.key_value.key", "attrs.key_value.value", "who.age", "who.name")) {
            assertThat(pages(leaf)).as(leaf).containsExactly(300L, 400L, 2500L);
        }
    }

    @Test
    void aPredicateOnANestedFieldPrunesNestedColumns() {
        Filter filter = Filter.in(reading.column(5, 0), ValueSet.of(SortableValue.of(1234)));
        assertThat(read(filter, rows(1000, 3000), 3, 4)).containsExactly(1234L);
        assertThat(pages("who.age")).isEqualTo(pages("tags.list.element")).isEqualTo(pages("attrs.key_value.key"));
        assertThat(pages("who.age")).containsExactly(1200L);
        assertThat(pages("who.name")).isEmpty();
    }

    @Test
    void pagesThatAreWhollyDeletedAreNotFetched() {
        RowScope scope = new RowScope(ByteRange.WHOLE_FILE, 0, null, rows(150, 3950));
        assertThat(reading.rows(List.of(reading.column(0)), Filter.all(), scope))
                .hasSize(200);
        assertThat(pages("id")).containsExactly(0L, 100L, 3900L);
    }

    @Test
    void aColumnThatIsTestedAndReturnedIsFetchedOnce() {
        read(between(1, 0, 4000), null, 1);
        long chunkBytes = chunks("scattered")
                .mapToLong(chunk -> chunk.getMeta_data().getTotal_compressed_size())
                .sum();
        assertThat(source.bytesRead()).isBetween(chunkBytes, chunkBytes + 8192 + 2000);
    }

    @Test
    void withoutPageIndexesUnwantedPagesAreNotFetchedEither() {
        source = new MemoryFile(TestFiles.withoutPageIndexes(FILE));
        reading = new Reading(source, COLUMNS);
        assertThat(read(Filter.all(), rows(1555, 1556), 2)).containsExactly(1555L);
        assertThat(pages("label")).containsExactly(1500L);
        assertThat(reading.counts.get(ScanCounts.Kind.PAGES_READ)).isEqualTo(1);
    }

    private List<Long> read(Filter filter, RoaringBitmap selected, int... columns) {
        List<ColumnRef> wanted =
                Arrays.stream(columns).mapToObj(reading::column).toList();
        RowScope scope = new RowScope(ByteRange.WHOLE_FILE, 0, selected, null);
        return List.copyOf(reading.rows(wanted, filter, scope).keySet());
    }

    private Filter between(int column, long lower, long upper) {
        return Filter.in(reading.column(column), ValueSet.between(SortableValue.of(lower), SortableValue.of(upper)));
    }

    private static RoaringBitmap rows(long... startsAndEnds) {
        RoaringBitmap rows = new RoaringBitmap();
        for (int i = 0; i < startsAndEnds.length; i += 2) {
            rows.add(startsAndEnds[i], startsAndEnds[i + 1]);
        }
        return rows;
    }

    private static List<Long> pageRange(long... startsAndEnds) {
        return rows(startsAndEnds).stream()
                .filter(row -> row % 100 == 0)
                .asLongStream()
                .boxed()
                .toList();
    }

    private static Stream<ColumnChunk> chunks(String leaf) {
        return TestFiles.footer(FILE).getRow_groups().stream()
                .flatMap(group -> group.getColumns().stream())
                .filter(chunk -> String.join(".", chunk.getMeta_data().getPath_in_schema())
                        .equals(leaf));
    }

    /** The leaf's pages whose last byte was fetched, as parquet-java locates them. The footer's read does not count. */
    private List<Long> pages(String leaf) {
        List<Long> fetched = new ArrayList<>();
        List<ByteRange> reads = source.reads.subList(1, source.reads.size());
        long firstRow = 0;
        for (ColumnChunk chunk : chunks(leaf).toList()) {
            try {
                for (PageLocation page : Util.readOffsetIndex(TestFiles.from(FILE, chunk.getOffset_index_offset()))
                        .getPage_locations()) {
                    long last = page.getOffset() + page.getCompressed_page_size() - 1;
                    if (reads.stream().anyMatch(read -> read.contains(last))) {
                        fetched.add(firstRow + page.getFirst_row_index());
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            firstRow += 1000;
        }
        return fetched;
    }
}

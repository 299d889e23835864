package io.flinklake.source.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.index.IndexUse;
import io.flinklake.maintenance.expire.ConsumerTag;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TimeTravel;
import io.flinklake.scan.changelog.IgnoredRemovals;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.schema.Waterline;
import io.flinklake.source.changelog.EventTime;
import io.flinklake.source.step.SplitCursor;
import io.flinklake.source.step.TimeSlicer;
import io.flinklake.write.Inserts;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.connector.source.ReaderInfo;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.api.connector.source.mocks.MockSplitEnumeratorContext;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The enumerator reads only metadata, so the tables' data files do not exist. */
class StreamEnumeratorTest {
    @TempDir
    Path path;

    private Table table;
    private int files;

    /** An enumerator with two readers, which are played by the test. */
    private final class Run {
        final List<Boolean> backlog = new ArrayList<>();
        /** The watermark that reader 0 knew of, each time it was given splits. */
        final List<Long> watermarksAtSplits = new ArrayList<>();

        long watermark = Long.MIN_VALUE;

        final Map<Integer, List<StreamSplit>> assigned = new HashMap<>();
        final MockSplitEnumeratorContext<StreamSplit> context = new MockSplitEnumeratorContext<>(2) {
            @Override
            public void setIsProcessingBacklog(boolean is) {
                backlog.add(is);
            }

            @Override
            public void sendEventToSourceReader(int reader, SourceEvent event) {
                super.sendEventToSourceReader(reader, event);
                if (reader == 0) {
                    watermark = ((StatusEvent) event).time().watermark();
                }
            }

            @Override
            public void assignSplits(SplitsAssignment<StreamSplit> splits) {
                if (splits.assignment().containsKey(0)) {
                    watermarksAtSplits.add(watermark);
                }
                splits.assignment()
                        .forEach((reader, some) -> assigned.computeIfAbsent(reader, any -> new ArrayList<>())
                                .addAll(some));
            }
        };
        final StreamEnumerator enumerator;

        Run(StreamSpec spec, StreamState state) throws Throwable {
            enumerator = new StreamEnumerator(context, spec, true, state);
            enumerator.start();
            for (int reader = 0; reader < 2; reader++) {
                context.registerReader(new ReaderInfo(reader, ""));
                enumerator.addReader(reader);
            }
            discover();
        }

        /** Returns how many spans it planned. */
        int discover() throws Throwable {
            context.runPeriodicCallable(0);
            context.runNextOneTimeCallable();
            return work();
        }

        int work() throws Throwable {
            int calls = 0;
            for (; !context.getOneTimeCallables().isEmpty(); calls++) {
                context.runNextOneTimeCallable();
            }
            return calls;
        }

        List<StreamSplit> ask(int reader) {
            enumerator.handleSplitRequest(reader, null);
            return take(reader);
        }

        List<StreamSplit> take(int reader) {
            return Objects.requireNonNullElse(assigned.remove(reader), List.of());
        }

        void emitted(int reader, long step) {
            enumerator.handleSourceEvent(reader, new ProgressEvent(step, Long.MIN_VALUE, false, 0));
        }
    }

    @BeforeEach
    void createTable() {
        table = new HadoopTables()
                .create(
                        new org.apache.iceberg.Schema(
                                Types.NestedField.optional(1, "id", Types.LongType.get()),
                                Types.NestedField.optional(2, "ts", Types.TimestampType.withoutZone())),
                        path.toString());
    }

    @Test
    void theStateOfABackfillOfManyFilesIsSmallAndRestoresWithoutGapOrOverlap() throws Throwable {
        append(100_000);
        StreamSpec spec = spec();
        Run first = new Run(spec, StreamState.startingWith(spec.following().start()));
        List<StreamSplit> handedOut = new ArrayList<>();
        while (handedOut.size() < 30_000) {
            handedOut.addAll(first.ask(0));
        }
        StreamSerializers.States serializer = new StreamSerializers.States();
        byte[] state = serializer.serialize(first.enumerator.snapshotState(1));
        append(1);

        Run restored = new Run(spec(), serializer.deserialize(serializer.getVersion(), state));
        for (List<StreamSplit> more = restored.ask(1); !more.isEmpty(); more = restored.ask(1)) {
            handedOut.addAll(more);
        }

        assertThat(state).hasSizeLessThan(300);
        assertThat(handedOut).hasSize(100_000);
        assertThat(handedOut.stream().map(StreamSplit::splitId).distinct().count())
                .isEqualTo(100_000);
    }

    @Test
    void looksForCommitsDoNotPileUpBehindASlowOne() throws Throwable {
        append(1);
        StreamSpec spec = spec();
        Run run = new Run(spec, StreamState.startingWith(spec.following().start()));

        for (int tick = 0; tick < 5; tick++) {
            run.context.runPeriodicCallable(0);
        }

        assertThat(run.context.getOneTimeCallables()).hasSize(1);
    }

    @Test
    void splitsWithManyDeleteFilesAreHandedOutAFewAtATime() throws Throwable {
        append(64);
        RowDelta delta = table.newRowDelta();
        for (int i = 0; i < 5000; i++) {
            delta.addDeletes(FileMetadata.deleteFileBuilder(table.spec())
                    .ofEqualityDeletes(1)
                    .withPath(path + "/" + "d".repeat(150) + i + ".parquet")
                    .withFileSizeInBytes(100)
                    .withRecordCount(1)
                    .build());
        }
        delta.commit();
        StreamSpec spec = spec();

        int bytes = 0;
        for (StreamSplit split :
                new Run(spec, StreamState.startingWith(spec.following().start())).ask(0)) {
            bytes += new StreamSerializers.Splits().serialize(split).length;
        }

        assertThat(bytes).isBetween(1, 5 << 20);
    }

    @Test
    void aSlowReaderHoldsPlanningAndTheEndOfTheBacklogBack() throws Throwable {
        append(1);
        StreamSpec spec = spec();
        Run run = new Run(spec, StreamState.startingWith(spec.following().start()));
        assertThat(run.ask(0)).hasSize(1);
        for (int i = 0; i < 5; i++) {
            table.newOverwrite().addFile(file(files++)).deleteFile(file(i)).commit();
        }

        assertThat(run.discover()).isOne();
        run.emitted(1, 0);
        assertThat(run.ask(1)).isEmpty();
        assertThat(run.discover()).isZero();
        assertThat(run.backlog).containsExactly(true);

        run.emitted(0, 0);
        assertThat(run.take(1))
                .singleElement()
                .extracting(split -> ((StreamSplit.Part) split).step())
                .isEqualTo(1L);
        assertThat(run.backlog).containsExactly(true, false);
    }

    @Test
    void theSplitsOfAFailedReaderAreKeptInStateAndGoBackToIt() throws Throwable {
        append(1);
        StreamSpec spec = spec();
        Run run = new Run(spec, StreamState.startingWith(spec.following().start()));
        List<StreamSplit> lost = run.ask(0);

        run.enumerator.addSplitsBack(lost, 0);

        assertThat(run.enumerator.snapshotState(1).assignment().returned()).isEqualTo(lost);
        assertThat(run.ask(1)).isEmpty();
        run.enumerator.addReader(0);
        assertThat(run.ask(0)).isEqualTo(lost);
    }

    @Test
    void aWatermarkIsRestoredWithTheStepThatItWaitsFor() throws Throwable {
        append(1);
        StreamSpec spec = spec();
        Run run = new Run(spec, StreamState.startingWith(spec.following().start()));
        List<StreamSplit> lost = run.ask(0);
        run.emitted(1, 0);
        run.enumerator.handleSourceEvent(0, new ProgressEvent(0, 777, false, 0));
        run.enumerator.addSplitsBack(lost, 0);

        Run restored = new Run(spec, run.enumerator.snapshotState(1));

        assertThat(restored.context.getSentSourceEvent().get(0))
                .containsOnly(new StatusEvent(-1, null, new EventTime(0, 777, false), 0));
    }

    @Test
    void afterIdlenessTheWatermarkWaitsForACheckpointThatFollowsEveryReadersStatus() throws Throwable {
        append(1);
        StreamSpec spec = spec();
        Run run = new Run(spec, StreamState.startingWith(spec.following().start()));
        run.ask(0);
        run.enumerator.handleSourceEvent(0, new ProgressEvent(0, 100, true, 0));
        run.enumerator.handleSourceEvent(1, new ProgressEvent(0, 100, true, 0));
        append(1);
        run.discover();
        assertThat(run.ask(0)).hasSize(1);

        run.enumerator.handleSourceEvent(0, new ProgressEvent(1, 200, false, 1));
        run.enumerator.handleSourceEvent(1, new ProgressEvent(1, 100, true, 0));
        run.enumerator.snapshotState(1);
        run.enumerator.handleSourceEvent(1, new ProgressEvent(1, 100, true, 1));
        run.enumerator.snapshotState(2);
        run.enumerator.notifyCheckpointComplete(1);
        assertThat(run.watermark).isEqualTo(100);

        run.enumerator.notifyCheckpointComplete(2);
        assertThat(run.watermark).isEqualTo(200);
    }

    @Test
    void aSlicedBackfillIsBacklogAndUnclaimedUntilItsLastSliceAlsoAfterARestore() throws Throwable {
        appendAt(1000, 2000, 3000, 4000);
        StreamSpec spec = withWaterline();
        long snapshot = table.currentSnapshot().snapshotId();
        Run first = new Run(spec, StreamState.startingWith(spec.following().start()));
        first.ask(0);
        first.ask(1);
        first.emitted(0, 0);
        first.emitted(1, 0);
        StreamSerializers.States serializer = new StreamSerializers.States();
        StreamState state = serializer.deserialize(
                serializer.getVersion(), serializer.serialize(first.enumerator.snapshotState(1)));

        assertThat(state.assignment().emitted()).isTrue();
        assertThat(state.needs()).isEqualTo(new ConsumerTag.Needs(null, snapshot));
        assertThat(RestoreCheck.refusal(state, spec())).contains("Declare SOURCE_WATERMARK() as before");

        Run restored = new Run(spec, state);
        assertThat(restored.watermark).isEqualTo(2999);
        assertThat(restored.ask(0)).isEmpty();
        restored.emitted(0, 0);
        restored.emitted(1, 0);
        assertThat(restored.take(0))
                .singleElement()
                .extracting(StreamSplit::splitId)
                .asString()
                .contains("2.parquet");
        assertThat(restored.ask(1)).hasSize(1);
        restored.emitted(0, 1);
        assertThat(restored.backlog).containsExactly(true);
        assertThat(restored.watermark).isEqualTo(2999);

        restored.emitted(1, 1);
        assertThat(restored.backlog).containsExactly(true, false);
        assertThat(restored.watermark).isEqualTo(3899);
        assertThat(restored.enumerator.snapshotState(2).needs()).isEqualTo(new ConsumerTag.Needs(snapshot, null));
    }

    @Test
    void appendsAreSlicedTooAndEachWaterlineGoesAheadOfTheNextSplits() throws Throwable {
        appendAt(500);
        StreamSpec spec = withWaterline();
        appendAt(1000, 2000, 3000, 4000);
        Run run = new Run(
                spec,
                StreamState.startingWith(
                        SnapshotRange.at(spec.following().start().to())));

        for (int step = 0; step < 2; step++) {
            run.enumerator.handleSplitRequest(0, null);
            run.emitted(0, step);
            run.emitted(1, step);
            assertThat(run.ask(1)).hasSize(1);
            run.work();
        }

        assertThat(run.watermarksAtSplits).containsExactly(399L, 2999L);
    }

    @Test
    void stateOfVersion2IsReadAndItsWatermarkIsNotTakenForAWaterline() throws Throwable {
        byte[] stored = HexFormat.of()
                .parseHex("0000000000000003" + "0007415050454e4453" + "010000000000000007" + "010000000000000008"
                        + "0000000000000005" + "0266" + "0000000000000004" + "00000000" + "00"
                        + "0000000000000002" + "0000000000000064" + "0000000000000065" + "00");

        StreamState state = new StreamSerializers.States().deserialize(2, stored);

        assertThat(state)
                .isEqualTo(new StreamState(
                        3,
                        new SnapshotRange(SnapshotRange.Kind.APPENDS, 7L, 8L),
                        new StreamState.Assignment(new SplitCursor(5, "f", 4), List.of(), false),
                        new StreamState.Watermarks(2, 100, 101),
                        null,
                        null));
        assertThat(state.adaptedTo(spec())).isEqualTo(state);
        assertThat(state.adaptedTo(withWaterline()).watermarks().seenWatermark())
                .isEqualTo(Long.MIN_VALUE);
    }

    @Test
    void onlyStateOfTheFirstReleaseIsRefusedOnThePlannersWord() throws Throwable {
        append(1);
        StreamSpec refusing = spec(Filter.all(), 2, false, "the old plan was wrong");
        StreamSerializers.States serializer = new StreamSerializers.States();
        // Version 2 is a prefix of version 3.
        byte[] stored = serializer.serialize(stateOf(spec(), true));

        assertThat(RestoreCheck.refusal(serializer.deserialize(2, stored), refusing))
                .isEqualTo("the old plan was wrong");
        assertThat(RestoreCheck.refusal(serializer.deserialize(2, stored), spec()))
                .isNull();
        assertThat(RestoreCheck.refusal(serializer.deserialize(3, stored), refusing))
                .isNull();
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            false, false, columns, other columns
            false, true,  columns,
            true,  false, columns,
            false, false, filter,  earlier filter
            false, true,  filter,  earlier filter
            true,  false, filter,  'another filter, in the middle'
            true,  true,  filter,
            true,  true,  mode,    append-only
            false, true,  mode,    append-only
            false, false, nothing,
            """)
    void aChangedScanIsRefusedWhereItWouldBeWrong(boolean appendOnly, boolean caughtUp, String change, String refusal)
            throws Throwable {
        append(1);
        StreamState state = stateOf(spec(Filter.all(), 2, appendOnly, null), caughtUp);
        Filter filter =
                change.equals("filter") ? Filter.isNull(spec().scan().columns().get(0)) : Filter.all();

        String found = RestoreCheck.refusal(
                state, spec(filter, change.equals("columns") ? 1 : 2, appendOnly != change.equals("mode"), null));

        if (refusal == null) {
            assertThat(found).isNull();
        } else {
            assertThat(found).contains(refusal, "start the job without its state");
        }
    }

    /** The state once the backfill has been handed out, and perhaps emitted. */
    private StreamState stateOf(StreamSpec spec, boolean emitted) throws Throwable {
        Run run = new Run(spec, StreamState.startingWith(spec.following().start()));
        run.ask(0);
        if (emitted) {
            run.emitted(0, 0);
            run.emitted(1, 0);
        }
        return run.enumerator.snapshotState(1);
    }

    @Test
    void stateOfALaterReleaseIsRefused() {
        assertThatThrownBy(() -> new StreamSerializers.States().deserialize(4, new byte[0]))
                .hasMessageContaining("a newer flink-lake wrote it");
    }

    private StreamSpec spec() {
        return spec(Filter.all(), 2, false, null);
    }

    /** A scan of the first few columns. */
    private StreamSpec spec(Filter filter, int columns, boolean appendOnly, String refusalOfOldState) {
        DeclaredTable declared =
                new DeclaredTable("t", Inserts.row("id BIGINT, ts TIMESTAMP(3)"), List.of(), List.of());
        SnapshotScan target = (SnapshotScan)
                ScanTarget.open(TableLocation.ofPath(path.toString()), declared, TimeTravel.NOW, TimeOptions.AS_STORED);
        return new StreamSpec(
                target,
                ScanPlan.all(declared.rowType(), IndexUse.NONE)
                        .withColumns(ColumnRef.all(declared.rowType()).subList(0, columns))
                        .withFilter(filter),
                List.of(),
                appendOnly,
                new StreamSpec.Following(
                        SnapshotRange.allOf(target.snapshotId()), Duration.ofSeconds(1), null, IgnoredRemovals.DEFAULT),
                new StreamSpec.EventTimeSource(null, null, null),
                refusalOfOldState);
    }

    /** With a lateness of 100 ms. */
    private StreamSpec withWaterline() {
        StreamSpec plain = spec();
        return new StreamSpec(
                plain.target(),
                plain.scan(),
                plain.key(),
                plain.appendOnly(),
                new StreamSpec.Following(
                        plain.following().start(),
                        plain.following().discoveryInterval(),
                        null,
                        IgnoredRemovals.DEFAULT),
                new StreamSpec.EventTimeSource(
                        null,
                        null,
                        new StreamWaterline(
                                new Waterline(2, Duration.ofMillis(100), Duration.ZERO),
                                plain.scan().columns().get(1))),
                null);
    }

    /** Each file is worth a slice, and has one time. */
    private void appendAt(long... millis) {
        AppendFiles append = table.newFastAppend();
        for (long time : millis) {
            Map<Integer, ByteBuffer> bounds = Map.of(2, Conversions.toByteBuffer(Types.LongType.get(), time * 1000));
            append.appendFile(DataFiles.builder(table.spec())
                    .copy(file(files++))
                    .withMetrics(new Metrics(TimeSlicer.ROWS_PER_SLICE, null, null, null, null, bounds, bounds))
                    .build());
        }
        append.commit();
    }

    private void append(int count) {
        AppendFiles append = table.newFastAppend();
        for (int i = 0; i < count; i++) {
            append.appendFile(file(files++));
        }
        append.commit();
    }

    private DataFile file(int number) {
        return DataFiles.builder(table.spec())
                .withPath(path + "/data/" + number + ".parquet")
                .withFileSizeInBytes(1000)
                .withRecordCount(10)
                .build();
    }
}

package io.flinklake.table;

import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.SnapshotScan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.jspecify.annotations.Nullable;

/**
 * The state that the sources, sinks and planner steps of one statement share while Flink translates it into a job. It
 * cannot be attached to the plan: Flink recreates sources at several stages, including from a compiled plan, and
 * optimizes the parts of a statement set one by one.
 */
public final class StatementContext {
    /** Flink sets this option while it translates a statement. Its value tells one statement from the next. */
    private static final ConfigOption<Long> START_TIME =
            ConfigOptions.key("__table.query-start.epoch-time__").longType().noDefaultValue();

    private static final String PLANNER_PACKAGE = "org.apache.flink.table.planner.delegation.";

    private final Map<Object, SnapshotScan> firstScans = new HashMap<>();
    private final Map<String, List<Object>> variants = new HashMap<>();
    private final Map<Object, Integer> streamScans = new HashMap<>();
    private @Nullable Long startTime;
    private boolean readsLake;
    private boolean writesLake;
    private @Nullable String refusalOfOldState;

    private @Nullable SavepointSummary savepoint;
    private boolean savepointSought;

    StatementContext(@Nullable Long startTime) {
        this.startTime = startTime;
    }

    /** Returns the state of the statement that the session is translating, or during parsing that of the next one. */
    public static StatementContext of(ReadableConfig session) {
        return LakeSession.of(session).translation(session.get(START_TIME));
    }

    /** Sets the start time if there is none yet. Returns false if this is the state of an earlier statement. */
    boolean beginAt(@Nullable Long time) {
        if (startTime == null || (time != null && !time.equals(startTime) && isAfterOptimization())) {
            startTime = time;
        }
        return Objects.equals(startTime, time);
    }

    /**
     * Whether Flink is turning a plan that it has just optimized into transformations. The batch planner sets the start
     * time anew for that step, although it has already translated the scans that it chains into multiple-input
     * operators. Only the call stack tells this step from the start of a compiled plan.
     */
    private static boolean isAfterOptimization() {
        List<String> planner = StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> frame.getClassName().startsWith(PLANNER_PACKAGE))
                        .map(StackWalker.StackFrame::getMethodName)
                        .toList());
        return planner.contains("translateToPlan")
                && (planner.contains("translate") || planner.contains("getExplainGraphs"));
    }

    boolean hasBegun() {
        return startTime != null;
    }

    /** Pins a scan to the snapshot that the statement's first scan of the same table reads. Time travel is exempt. */
    SnapshotScan atCommonSnapshot(SnapshotScan target) {
        return target.isTimeTravel()
                ? target
                : target.withSnapshotOf(firstScans.computeIfAbsent(target.identity(), table -> target));
    }

    /** Whether the statement scans the present state of the table in a folder. */
    boolean scans(TableLocation table) {
        return firstScans.values().stream().anyMatch(scan -> scan.location().isSameAs(table));
    }

    /** Numbers the distinct objects that share one name in this statement, from 0. Equal objects get equal numbers. */
    public int variantNumber(String name, Object thing) {
        List<Object> known = variants.computeIfAbsent(name, unused -> new ArrayList<>());
        if (!known.contains(thing)) {
            known.add(thing);
        }
        return known.indexOf(thing);
    }

    /** Notes a scan in the physical plan of a stream. */
    public void noteStreamScan(Object table) {
        streamScans.merge(table, 1, Integer::sum);
    }

    /** Whether the statement has just one scan of a table, so that Flink cannot have merged it with another. */
    boolean scansOnce(Object table) {
        return streamScans.getOrDefault(table, 0) == 1;
    }

    public void noteLakeScan() {
        readsLake = true;
    }

    void noteLakeSink() {
        writesLake = hasBegun();
    }

    /** Whether a part of the statement that has been optimized so far scans a lake table. */
    public boolean readsLake() {
        return readsLake;
    }

    public boolean writesLake() {
        return writesLake;
    }

    /** The savepoint that the statement's job will restore, if there is one and it can be read from here. */
    public Optional<SavepointSummary> savepoint(ReadableConfig session, ClassLoader loader) {
        if (!savepointSought) {
            savepointSought = true;
            savepoint = SavepointSummary.read(session, loader).orElse(null);
        }
        return Optional.ofNullable(savepoint);
    }

    /** Makes the statement's streaming scans fail with this message if they restore state written by release 0.1.0. */
    public void refuseOldState(String message) {
        refusalOfOldState = message;
    }

    @Nullable
    String refusalOfOldState() {
        return refusalOfOldState;
    }
}

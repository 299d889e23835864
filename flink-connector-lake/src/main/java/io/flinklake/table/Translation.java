package io.flinklake.table;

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
 * What the sources, sinks and planner steps of one statement share while Flink translates it into a job. Flink makes
 * sources anew at several stages, also from a compiled plan, and optimizes the parts of a statement set one by one, so
 * this cannot travel with the plan.
 */
public final class Translation {
    /** Flink sets it for as long as it translates a statement, which is how we tell one statement from the next. */
    private static final ConfigOption<Long> START_TIME =
            ConfigOptions.key("__table.query-start.epoch-time__").longType().noDefaultValue();

    private final Map<Object, SnapshotScan> firstScans = new HashMap<>();
    private final Map<String, List<Object>> variants = new HashMap<>();
    private @Nullable Long startTime;
    private boolean readsLake;
    private boolean writesLake;
    private @Nullable String refusalOfOldState;

    private @Nullable Savepoint savepoint;
    private boolean savepointSought;

    Translation(@Nullable Long startTime) {
        this.startTime = startTime;
    }

    /** The statement that the session is translating. While it only parses, the one that it will translate next. */
    public static Translation of(ReadableConfig session) {
        return LakeSession.of(session).translation(session.get(START_TIME));
    }

    /** False if it has begun at another time, and so is an earlier statement. */
    boolean beginAt(@Nullable Long time) {
        if (startTime == null) {
            startTime = time;
        }
        return Objects.equals(startTime, time);
    }

    boolean hasBegun() {
        return startTime != null;
    }

    /** The target at the snapshot which the statement's first scan of the same table reads. */
    SnapshotScan atCommonSnapshot(SnapshotScan target) {
        return target.isTimeTravel()
                ? target
                : target.withSnapshotOf(firstScans.computeIfAbsent(target.identity(), table -> target));
    }

    /** Numbers the different things that go by one name in this statement, from 0. */
    public int variantNumber(String name, Object thing) {
        List<Object> known = variants.computeIfAbsent(name, unused -> new ArrayList<>());
        if (!known.contains(thing)) {
            known.add(thing);
        }
        return known.indexOf(thing);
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
    public Optional<Savepoint> savepoint(ReadableConfig session, ClassLoader loader) {
        if (!savepointSought) {
            savepointSought = true;
            savepoint = Savepoint.read(session, loader).orElse(null);
        }
        return Optional.ofNullable(savepoint);
    }

    /** Makes the statement's streams fail with this message if they are restored from state of release 0.1.0. */
    public void refuseOldState(String message) {
        refusalOfOldState = message;
    }

    @Nullable
    String refusalOfOldState() {
        return refusalOfOldState;
    }
}

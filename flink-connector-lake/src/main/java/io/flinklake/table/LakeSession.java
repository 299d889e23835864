package io.flinklake.table;

import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.apache.flink.configuration.ReadableConfig;
import org.jspecify.annotations.Nullable;

/**
 * The state that flink-lake keeps for one Flink session. Flink offers extensions no place for such state, and the
 * session's settings will not do, because users replace and copy them.
 *
 * <p>Instances therefore live in a weak map, keyed by the identity of the session's {@code TableConfig}. Nothing here
 * may refer to that object, or the entry would never be collected.
 */
public final class LakeSession {
    private static final Map<ReadableConfig, LakeSession> SESSIONS = new WeakHashMap<>();

    private @Nullable Statements statements;
    private @Nullable StatementContext translation;
    private @Nullable Set<String> advice;
    private boolean readsRequiredFields;
    private @Nullable String refusedView;
    private @Nullable Map<String, String> refreshedPartition;

    /**
     * Whether the session's parser knows our statements, such as MERGE.
     *
     * @param whyInactive why it does not, with the remedy; null if it does
     */
    public record Statements(@Nullable String whyInactive) {}

    private LakeSession() {}

    public static synchronized LakeSession of(ReadableConfig session) {
        return SESSIONS.computeIfAbsent(session, any -> new LakeSession());
    }

    /** Returns whether the session has our statements. The first call decides, and later calls get the same answer. */
    public synchronized Statements statements(Supplier<Statements> ifUnknown) {
        if (statements == null) {
            statements = ifUnknown.get();
        }
        return statements;
    }

    /** Returns the state of the statement whose translation began at this time, or for null that of the next one. */
    synchronized StatementContext translation(@Nullable Long startTime) {
        if (translation == null || !translation.beginAt(startTime)) {
            translation = new StatementContext(startTime);
        }
        return translation;
    }

    /** Records a line of plan advice. It is discarded unless {@link #collectAdvice} is running. */
    public synchronized void advise(String line) {
        if (advice != null) {
            advice.add(line);
        }
    }

    /** Runs a planning step, and adds all advice that is recorded during it to {@code lines}. */
    public <T> T collectAdvice(Set<String> lines, Supplier<T> planning) {
        setAdvice(lines);
        try {
            return planning.get();
        } finally {
            setAdvice(null);
        }
    }

    private synchronized void setAdvice(@Nullable Set<String> lines) {
        advice = lines;
    }

    /** Notes that a table with NOT NULL fields inside a ROW is read. */
    synchronized void noteRequiredFields() {
        readsRequiredFields = true;
    }

    /** Whether {@link #noteRequiredFields} has been called since the last call of this method. */
    public synchronized boolean takeRequiredFields() {
        boolean noted = readsRequiredFields;
        readsRequiredFields = false;
        return noted;
    }

    /** Notes the partition that the session's {@link Refresh} is for; null if that is not known. */
    public synchronized void noteRefreshedPartition(@Nullable Map<String, String> values) {
        refreshedPartition = values;
    }

    synchronized @Nullable Map<String, String> refreshedPartition() {
        return refreshedPartition;
    }

    /** Notes why a view of another engine cannot be read. */
    public synchronized void noteRefusedView(@Nullable String message) {
        refusedView = message;
    }

    public synchronized @Nullable String refusedView() {
        return refusedView;
    }
}

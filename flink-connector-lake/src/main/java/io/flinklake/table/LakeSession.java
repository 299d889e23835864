package io.flinklake.table;

import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.apache.flink.configuration.ReadableConfig;
import org.jspecify.annotations.Nullable;

/**
 * What flink-lake knows of one Flink session. Flink gives an extension no place for that: users replace and copy a session's
 * settings. So a session is known by the identity of its {@code TableConfig}, and nothing here may refer to that object.
 */
public final class LakeSession {
    private static final Map<ReadableConfig, LakeSession> SESSIONS = new WeakHashMap<>();

    private @Nullable Statements statements;
    private @Nullable Translation translation;
    private @Nullable Set<String> advice;

    /**
     * Whether the session's parser knows our statements, such as MERGE.
     *
     * @param whyInactive the reason and its remedy; null if it knows them
     */
    public record Statements(@Nullable String whyInactive) {}

    private LakeSession() {}

    public static synchronized LakeSession of(ReadableConfig session) {
        return SESSIONS.computeIfAbsent(session, any -> new LakeSession());
    }

    /** The first answer that was given for this session. */
    public synchronized Statements statements(Supplier<Statements> ifUnknown) {
        if (statements == null) {
            statements = ifUnknown.get();
        }
        return statements;
    }

    /** The statement that began at this time. Null stands for the one that will begin next. */
    synchronized Translation translation(@Nullable Long startTime) {
        if (translation == null || !translation.beginAt(startTime)) {
            translation = new Translation(startTime);
        }
        return translation;
    }

    /** Keeps a line for {@link #collectAdvice}, if that is running. */
    public synchronized void advise(String line) {
        if (advice != null) {
            advice.add(line);
        }
    }

    /** Runs a planning step, and adds to {@code lines} the advice that is given meanwhile. */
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
}

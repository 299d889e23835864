package io.flinklake.bootstrap;

import io.flinklake.table.PlannerExtension;
import java.security.CodeSource;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows which sessions have our statements. That is kept apart from their configuration, which users replace and copy.
 * It warns once for the process, since the SQL gateway makes a new session for each statement.
 */
final class Activation {
    private static final Logger LOG = LoggerFactory.getLogger(Activation.class);
    private static final String INACTIVE = "flink-lake's statements are not active, because ";

    /** Why a session lacks our statements, or nothing if it has them. */
    private static final Map<TableConfig, Optional<String>> SESSIONS = new WeakHashMap<>();

    private static boolean warned;

    private Activation() {}

    static synchronized void succeeded(TableConfig session) {
        SESSIONS.put(session, Optional.empty());
    }

    static synchronized void failed(TableConfig session, Throwable cause) {
        String reason = INACTIVE + "its planner cannot be loaded into this Flink. Use Flink 2.2 or 2.3.";
        SESSIONS.put(session, Optional.of(reason));
        warn(reason, cause);
    }

    /** The reason and its remedy; null if the session has our statements. */
    static synchronized @Nullable String whyInactive(TableConfig session) {
        if (!SESSIONS.containsKey(session)) {
            String reason = INACTIVE + "the planner factory of " + winner() + " was chosen. "
                    + PlannerExtension.HOW_TO_ACTIVATE;
            SESSIONS.put(session, Optional.of(reason));
            warn(reason, null);
        }
        return SESSIONS.getOrDefault(session, Optional.empty()).orElse(null);
    }

    private static void warn(String reason, @Nullable Throwable cause) {
        if (!warned) {
            warned = true;
            LOG.warn("MERGE is unavailable: " + reason, cause);
        }
    }

    private static String winner() {
        try {
            CodeSource jar = FactoryUtil.discoverFactory(
                            PlannerFactory.class.getClassLoader(),
                            PlannerFactory.class,
                            PlannerFactory.DEFAULT_IDENTIFIER)
                    .getClass()
                    .getProtectionDomain()
                    .getCodeSource();
            return jar == null ? "another jar" : String.valueOf(jar.getLocation());
        } catch (ValidationException e) {
            // The session found its factory through a class loader that we do not know.
            return "another jar";
        }
    }
}

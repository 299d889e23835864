package io.flinklake.bootstrap;

import io.flinklake.table.LakeSession;
import io.flinklake.table.PlannerExtension;
import java.security.CodeSource;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tracks whether our statements, such as MERGE, are active in a session, and explains why if they are not. */
final class Activation {
    private static final Logger LOG = LoggerFactory.getLogger(Activation.class);
    private static final String INACTIVE = "flink-lake's statements are not active, because ";

    /** We warn only once per process, because the SQL gateway creates a new session for each statement. */
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private Activation() {}

    static void succeeded(TableConfig session) {
        LakeSession.of(session).statements(() -> new LakeSession.Statements(null));
    }

    static void failed(TableConfig session, Throwable cause) {
        LakeSession.of(session)
                .statements(
                        () -> inactive("its planner cannot be loaded into this Flink. Use Flink 2.2 or 2.3.", cause));
    }

    /** Returns why our statements are inactive in the session, with the remedy; null if they are active. */
    static @Nullable String whyInactive(TableConfig session) {
        return LakeSession.of(session)
                .statements(() -> inactive(
                        "the planner factory of " + winner() + " was chosen. " + PlannerExtension.HOW_TO_ACTIVATE,
                        null))
                .whyInactive();
    }

    private static LakeSession.Statements inactive(String reason, @Nullable Throwable cause) {
        if (!WARNED.getAndSet(true)) {
            LOG.warn("MERGE is unavailable: " + INACTIVE + reason, cause);
        }
        return new LakeSession.Statements(INACTIVE + reason);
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

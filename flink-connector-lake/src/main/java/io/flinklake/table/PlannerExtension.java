package io.flinklake.table;

import java.util.Optional;
import java.util.ServiceLoader;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.TableEnvironment;

/** The service interface through which the connector reaches our planner rules, whose module it must not import. */
public interface PlannerExtension {
    /** The remedy that error messages give when our statements, such as MERGE, are not active. */
    String HOW_TO_ACTIVATE =
            "To activate flink-lake's statements, put its jar in Flink's lib folder under its own name, so"
                    + " that it precedes Flink's planner on the class path, or create the environment with"
                    + " io.flinklake.bootstrap.LakeEnvironment.";

    enum Status {
        ACTIVE,
        ABSENT
    }

    /** Adds our rules to a session's planner, unless they are already installed. */
    Status install(TableConfig config);

    /** Creates a session in which our statements are active, whatever the order of the jars on the class path. */
    default TableEnvironment newSession(EnvironmentSettings settings) {
        return TableEnvironment.create(settings);
    }

    static Optional<PlannerExtension> find() {
        return ServiceLoader.load(PlannerExtension.class, PlannerExtension.class.getClassLoader())
                .findFirst();
    }

    static Status installInto(ReadableConfig config) {
        if (!(config instanceof TableConfig session)) {
            return Status.ABSENT;
        }
        return find().map(extension -> extension.install(session)).orElse(Status.ABSENT);
    }
}

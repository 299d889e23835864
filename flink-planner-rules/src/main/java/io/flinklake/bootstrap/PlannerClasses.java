package io.flinklake.bootstrap;

import java.net.URL;
import org.apache.flink.table.planner.loader.PlannerModule;
import org.jspecify.annotations.Nullable;

/**
 * Instantiates our classes that are compiled against Flink's planner, whether that planner is on the class path or
 * hidden behind the planner loader.
 */
final class PlannerClasses {
    private static final String FLINK_PLANNER = "org.apache.flink.table.planner.delegation.PlannerBase";

    private static @Nullable ClassLoader loader;

    private PlannerClasses() {}

    /** Instantiates a class by name. A direct reference would load it in a class loader that cannot see Calcite. */
    static <T> T create(String className, Class<T> type) {
        try {
            return loader().loadClass(className)
                    .asSubclass(type)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException | LinkageError e) {
            throw new IncompatiblePlannerException(e);
        }
    }

    /** Returns the URL of a class file of Flink's planner, or null if the planner loader hides the planner. */
    static @Nullable URL plannerInSight() {
        return PlannerClasses.class.getClassLoader().getResource(FLINK_PLANNER.replace('.', '/') + ".class");
    }

    private static synchronized ClassLoader loader() {
        if (loader == null) {
            ClassLoader jar = PlannerClasses.class.getClassLoader();
            // Get the class loader from a factory: PlannerModule's own getter changed its return type in Flink 2.3.
            loader = plannerInSight() != null
                    ? jar
                    : new PlannerClassLoader(
                            PlannerModule.getInstance()
                                    .loadPlannerFactory()
                                    .getClass()
                                    .getClassLoader(),
                            jar);
        }
        return loader;
    }
}

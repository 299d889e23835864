package io.flinklake.bootstrap;

import java.net.URL;
import org.apache.flink.table.planner.loader.PlannerModule;
import org.jspecify.annotations.Nullable;

/** Makes objects of our classes that are compiled against Flink's planner, however that planner is installed. */
final class PlannerClasses {
    private static final String FLINK_PLANNER = "org.apache.flink.table.planner.delegation.PlannerBase";

    private static @Nullable ClassLoader loader;

    private PlannerClasses() {}

    /** The class is named by a string, since naming it in code would load it where Calcite is out of sight. */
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

    /** A class file of Flink's planner; null where the planner loader hides it. */
    static @Nullable URL plannerInSight() {
        return PlannerClasses.class.getClassLoader().getResource(FLINK_PLANNER.replace('.', '/') + ".class");
    }

    private static synchronized ClassLoader loader() {
        if (loader == null) {
            ClassLoader jar = PlannerClasses.class.getClassLoader();
            // PlannerModule's getter for its class loader changed its type in Flink 2.3.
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

package io.flinklake.bootstrap;

import org.apache.flink.table.api.TableException;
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
            throw new TableException(
                    "Cannot load flink-lake's planner extension into this Flink. It supports Flink 2.2 and 2.3.", e);
        }
    }

    private static synchronized ClassLoader loader() {
        if (loader == null) {
            ClassLoader jar = PlannerClasses.class.getClassLoader();
            boolean plannerIsInSight = jar.getResource(FLINK_PLANNER.replace('.', '/') + ".class") != null;
            // PlannerModule's getter for its class loader changed its type in Flink 2.3.
            loader = plannerIsInSight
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

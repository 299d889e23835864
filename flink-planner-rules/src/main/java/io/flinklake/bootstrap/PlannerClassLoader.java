package io.flinklake.bootstrap;

import java.io.IOException;
import java.io.InputStream;

/**
 * Defines our {@code planner} packages where they can see both Flink's planner, which Flink hides in a class loader
 * of its own, and the rest of our jar.
 */
final class PlannerClassLoader extends ClassLoader {
    private static final String PLANNER_PACKAGES = "io.flinklake.planner.";
    private static final String OUR_PACKAGES = "io.flinklake.";

    static {
        registerAsParallelCapable();
    }

    private final ClassLoader jar;

    PlannerClassLoader(ClassLoader flinkPlanner, ClassLoader jar) {
        super("flink-lake-planner", flinkPlanner);
        this.jar = jar;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith(PLANNER_PACKAGES)) {
            return name.startsWith(OUR_PACKAGES) ? jar.loadClass(name) : super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : define(name);
        }
    }

    private Class<?> define(String name) throws ClassNotFoundException {
        try (InputStream in = jar.getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] bytes = in.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length, PlannerClassLoader.class.getProtectionDomain());
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}

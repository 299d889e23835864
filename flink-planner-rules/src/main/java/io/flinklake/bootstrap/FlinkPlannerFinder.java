package io.flinklake.bootstrap;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.planner.loader.PlannerModule;

/** Finds Flink's own planner factory, even though one of our classes may shadow it under the same name. */
final class FlinkPlannerFinder {
    private static final String FACTORY = "org.apache.flink.table.planner.delegation.DefaultPlannerFactory";

    private FlinkPlannerFinder() {}

    static PlannerFactory factory() {
        URL planner = PlannerClasses.plannerInSight();
        if (planner == null) {
            return PlannerModule.getInstance().loadPlannerFactory();
        }
        try {
            Class<?> factory = new Shadowed(planner).loadClass(FACTORY);
            if (LakePlannerFactory.class.isAssignableFrom(factory)) {
                throw new ClassNotFoundException(FACTORY + " was overwritten with ours in a fat jar");
            }
            return factory.asSubclass(PlannerFactory.class).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new TableException("Cannot load Flink's own planner. Take flink-lake off the class path.", e);
        }
    }

    /** Loads Flink's shadowed factory and its nested classes from the package of a given planner class file. */
    private static final class Shadowed extends ClassLoader {
        private final URL neighbour;

        Shadowed(URL neighbour) {
            super("flink-stock-planner", FlinkPlannerFinder.class.getClassLoader());
            this.neighbour = neighbour;
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith(FACTORY)) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            String file = name.substring(name.lastIndexOf('.') + 1) + ".class";
            try (InputStream in = new URL(neighbour, file).openStream()) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}

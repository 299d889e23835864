package io.flinklake.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.StringJoiner;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.factories.Factory;

/**
 * A class loader whose list of Flink factories has ours as the only planner factory. All other factories of the parent
 * stay listed, because an execution environment may keep the context class loader that it was created under.
 */
final class OnlyOurPlanner extends ClassLoader {
    private static final String FACTORIES = "META-INF/services/" + Factory.class.getName();
    private static final String OURS = LakePlannerFactory.class.getName();

    OnlyOurPlanner(ClassLoader parent) {
        super("flink-lake-environment", parent);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        return name.equals(OURS) ? LakePlannerFactory.class : super.loadClass(name, resolve);
    }

    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
        if (!name.equals(FACTORIES)) {
            return super.getResources(name);
        }
        StringJoiner factories = new StringJoiner("\n").add(OURS);
        for (URL list : Collections.list(super.getResources(name))) {
            URLConnection connection = list.openConnection();
            // A cached jar would stay open after the class loader of its job is closed.
            connection.setUseCaches(false);
            try (InputStream in = connection.getInputStream()) {
                new String(in.readAllBytes(), UTF_8)
                        .lines()
                        .map(line -> line.replaceFirst("#.*", "").strip())
                        .filter(factory -> !factory.isEmpty() && !makesPlanners(factory))
                        .forEach(factories::add);
            }
        }
        return Collections.enumeration(List.of(urlOf(factories.toString())));
    }

    private boolean makesPlanners(String factory) {
        try {
            return PlannerFactory.class.isAssignableFrom(loadClass(factory));
        } catch (ClassNotFoundException | LinkageError e) {
            // Keep a broken entry in the list, and let Flink decide how to handle it.
            return false;
        }
    }

    private static URL urlOf(String text) throws IOException {
        return new URL(null, "flink-lake:" + FACTORIES, new URLStreamHandler() {
            @Override
            protected URLConnection openConnection(URL address) {
                return new URLConnection(address) {
                    @Override
                    public void connect() {}

                    @Override
                    public InputStream getInputStream() {
                        return new ByteArrayInputStream(text.getBytes(UTF_8));
                    }
                };
            }
        });
    }
}

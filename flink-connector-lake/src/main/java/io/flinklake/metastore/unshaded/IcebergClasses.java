package io.flinklake.metastore.unshaded;

import java.util.Optional;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Table;

/** Finds classes by their original names, although our jar relocates Iceberg. */
public final class IcebergClasses {
    /** Iceberg's original package. It is joined at run time, or the shade plugin would relocate the string. */
    private static final String USUAL = String.join(".", "org", "apache", "iceberg", "");

    private static final String OURS = Table.class.getPackageName() + ".";

    private IcebergClasses() {}

    /** Loads the class that an option names, which must be built against our relocated Iceberg. */
    public static Class<?> find(String option, String name) {
        return load(relocated(name))
                .orElseThrow(() -> new ValidationException(
                        "Invalid value '%s' for option '%s': class %s cannot be loaded. Add its jar, with Iceberg relocated to %s."
                                .formatted(name, option, relocated(name), Table.class.getPackageName())));
    }

    public static String relocated(String name) {
        return name.startsWith(USUAL) ? OURS + name.substring(USUAL.length()) : name;
    }

    public static String usual(String name) {
        return name.startsWith(OURS) ? USUAL + name.substring(OURS.length()) : name;
    }

    /** Loads the class with exactly this name, from our jar's class loader or else from the job's. */
    public static Optional<Class<?>> load(String name) {
        return load(name, IcebergClasses.class.getClassLoader())
                .or(() -> load(name, Thread.currentThread().getContextClassLoader()));
    }

    private static Optional<Class<?>> load(String name, ClassLoader loader) {
        try {
            return Optional.of(Class.forName(name, false, loader));
        } catch (ClassNotFoundException | LinkageError e) {
            return Optional.empty();
        }
    }
}

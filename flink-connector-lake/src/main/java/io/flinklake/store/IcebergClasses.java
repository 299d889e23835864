package io.flinklake.store;

import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Table;

/** Finds classes by their usual names, although our jar relocates Iceberg. */
final class IcebergClasses {
    /** In parts, or the relocation would rewrite it. */
    private static final String USUAL = String.join(".", "org", "apache", "iceberg", "");

    private IcebergClasses() {}

    static Class<?> find(String option, String name) {
        String actual =
                name.startsWith(USUAL) ? Table.class.getPackageName() + "." + name.substring(USUAL.length()) : name;
        try {
            try {
                return Class.forName(actual, false, IcebergClasses.class.getClassLoader());
            } catch (ClassNotFoundException e) {
                return Class.forName(actual, false, Thread.currentThread().getContextClassLoader());
            }
        } catch (ClassNotFoundException | LinkageError e) {
            throw new ValidationException(
                    "Invalid value '%s' for option '%s': class %s cannot be loaded. Add its jar, with Iceberg relocated to %s."
                            .formatted(name, option, actual, Table.class.getPackageName()),
                    e);
        }
    }
}

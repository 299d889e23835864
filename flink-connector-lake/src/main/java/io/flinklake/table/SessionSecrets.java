package io.flinklake.table;

import io.flinklake.store.CatalogConfig;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.iceberg.util.PropertyUtil;

/**
 * Gives a table the secrets that its options leave out, as Flink prints options in plans and errors. A catalog's own
 * table factory would not do: temporary copies of a table, such as the target of a MERGE, do not get it.
 *
 * <p>A session is known by its class loader. Its secrets go only to a table whose other catalog options are all
 * unchanged, so a hint cannot send them to another server.
 */
public final class SessionSecrets {
    /** The job option {@code lake.secret.CATALOG.PROPERTY} serves a table that is declared by options alone. */
    private static final String PREFIX = "lake.secret.";

    private static final Map<ClassLoader, Map<CatalogConfig, CatalogConfig>> SESSIONS = new WeakHashMap<>();

    private SessionSecrets() {}

    public static synchronized void offer(ClassLoader session, CatalogConfig catalog) {
        SESSIONS.computeIfAbsent(session, any -> new HashMap<>()).put(catalog.withoutSecrets(), catalog);
    }

    public static synchronized void withdraw(ClassLoader session, CatalogConfig catalog) {
        Map<CatalogConfig, CatalogConfig> offered = SESSIONS.get(session);
        if (offered != null) {
            offered.remove(catalog.withoutSecrets(), catalog);
        }
    }

    static synchronized CatalogConfig complete(CatalogConfig shown, DynamicTableFactory.Context context) {
        CatalogConfig offered =
                SESSIONS.getOrDefault(context.getClassLoader(), Map.of()).get(shown);
        return offered != null
                ? offered
                : shown.with(PropertyUtil.propertiesWithPrefix(
                        settings(context.getConfiguration()), PREFIX + shown.name() + "."));
    }

    private static Map<String, String> settings(ReadableConfig session) {
        if (!(session instanceof TableConfig table)) {
            return session.toMap();
        }
        Map<String, String> settings =
                new HashMap<>(table.getRootConfiguration().toMap());
        settings.putAll(table.getConfiguration().toMap());
        return settings;
    }
}

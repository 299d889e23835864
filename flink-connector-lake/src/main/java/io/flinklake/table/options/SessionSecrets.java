package io.flinklake.table.options;

import io.flinklake.metastore.CatalogConfig;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.iceberg.util.PropertyUtil;

/**
 * Supplies the catalog properties that are secret. They are left out of a table's options, because Flink prints options
 * in plans and errors. A table factory owned by the catalog could not supply them: Flink does not use it for temporary
 * copies of a table, such as the target of a MERGE.
 *
 * <p>A session is identified by its class loader. A catalog is identified by its name in Flink, since two catalogs may
 * differ in their secrets alone. A table gets a catalog's secrets only if its visible catalog options match that
 * catalog, so a hint cannot send secrets to another server.
 */
public final class SessionSecrets {
    /**
     * The job option {@code lake.secret.CATALOG.PROPERTY} sets a catalog property, so that no SQL text has to contain
     * it.
     */
    private static final String PREFIX = "lake.secret.";

    /** A catalog's properties: as written in CREATE CATALOG, and completed with the session's secrets. */
    public record Offer(CatalogConfig written, CatalogConfig whole) {}

    private static final Map<ClassLoader, Map<String, Offer>> SESSIONS = new WeakHashMap<>();

    private SessionSecrets() {}

    public static synchronized void offer(ClassLoader session, String catalog, Offer offer) {
        SESSIONS.computeIfAbsent(session, any -> new HashMap<>()).put(catalog, offer);
    }

    /**
     * Unregisters a catalog, but only if the registered offer is this very object. ALTER CATALOG opens the new catalog
     * before it closes the old one.
     */
    @SuppressWarnings("ReferenceEquality")
    public static synchronized void withdraw(String catalog, Offer offer) {
        SESSIONS.values()
                .forEach(offered -> offered.computeIfPresent(catalog, (name, known) -> known == offer ? null : known));
    }

    /** The job option that sets a property of a catalog, or of the tables that are found by a path in a bucket. */
    public static String option(String catalogOrBucket, String property) {
        return PREFIX + catalogOrBucket + "." + property;
    }

    /** The bucket or container of a path; empty if it has none. */
    public static String bucketOf(String path) {
        return path.contains("://") ? path.split("://", 2)[1].split("[/@]", 2)[0] : "";
    }

    /** The properties that a session sets for a catalog of this name. */
    public static Map<String, String> of(ReadableConfig session, String catalog) {
        return PropertyUtil.propertiesWithPrefix(settings(session), PREFIX + catalog + ".");
    }

    /**
     * Adds the secrets to the catalog properties that a table's options show.
     *
     * @param catalog the name in Flink of the catalog that the table came from
     */
    static synchronized CatalogConfig complete(
            CatalogConfig shown, String catalog, DynamicTableFactory.Context context) {
        Offer offer = SESSIONS.getOrDefault(context.getClassLoader(), Map.of()).get(catalog);
        return offer != null && offer.written().isShownAs(shown)
                ? offer.whole()
                : shown.with(of(context.getConfiguration(), shown.name()));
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

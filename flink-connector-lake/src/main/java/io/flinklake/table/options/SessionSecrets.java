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
 * Gives a table the properties of its catalog that its options leave out, as Flink prints options in plans and errors. A
 * catalog's own table factory would not do: temporary copies of a table, such as the target of a MERGE, do not get it.
 *
 * <p>A session is known by its class loader, and a catalog by its name in Flink, since two may differ in secrets alone. A
 * table gets a catalog's properties only if it shows no others, so a hint cannot send secrets to another server.
 */
public final class SessionSecrets {
    /** The job option {@code lake.secret.CATALOG.PROPERTY} gives a property that no statement has to spell out. */
    private static final String PREFIX = "lake.secret.";

    /** A catalog's properties as its statement wrote them, and with those of the session. */
    public record Offer(CatalogConfig written, CatalogConfig whole) {}

    private static final Map<ClassLoader, Map<String, Offer>> SESSIONS = new WeakHashMap<>();

    private SessionSecrets() {}

    public static synchronized void offer(ClassLoader session, String catalog, Offer offer) {
        SESSIONS.computeIfAbsent(session, any -> new HashMap<>()).put(catalog, offer);
    }

    /** ALTER CATALOG opens the new catalog before it closes the old one. */
    @SuppressWarnings("ReferenceEquality")
    public static synchronized void withdraw(ClassLoader session, String catalog, Offer offer) {
        Map<String, Offer> offered = SESSIONS.get(session);
        if (offered != null && offered.get(catalog) == offer) {
            offered.remove(catalog);
        }
    }

    /** The properties that a session sets for a catalog of this name. */
    public static Map<String, String> of(ReadableConfig session, String catalog) {
        return PropertyUtil.propertiesWithPrefix(settings(session), PREFIX + catalog + ".");
    }

    /** @param catalog the name in Flink of the catalog that the table came from */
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

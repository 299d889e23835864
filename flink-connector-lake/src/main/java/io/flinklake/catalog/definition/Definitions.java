package io.flinklake.catalog.definition;

import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.Warehouse;
import io.flinklake.table.LakeTableFactory;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.factories.FactoryUtil;

/** A catalog's views, and its tables of other connectors. */
public final class Definitions {
    private final ViewFormat format;
    private final CatalogViews catalogViews;
    private final DefinitionStore fileViews;
    private final DefinitionStore tables;

    /**
     * Opens nothing yet.
     *
     * @param name the catalog's name in this session
     * @param isDatabase whether the catalog has a database of some name
     */
    public Definitions(String name, CatalogConfig config, Predicate<String> isDatabase) {
        this.format = new ViewFormat(name, isDatabase);
        this.catalogViews = new CatalogViews(config, format);
        this.fileViews = new FileViews(config, format);
        this.tables = new ConnectorTables(config);
    }

    /** Whether a definition belongs here, and not into an Iceberg table. */
    public static boolean covers(CatalogBaseTable table) {
        return table instanceof CatalogView
                || (table instanceof CatalogTable
                        && !LakeTableFactory.IDENTIFIER.equals(table.getOptions()
                                .getOrDefault(FactoryUtil.CONNECTOR.key(), LakeTableFactory.IDENTIFIER)));
    }

    public List<String> views(String database) {
        return Stream.of(catalogViews, fileViews)
                .flatMap(store -> store.names(database).stream())
                .distinct()
                .sorted()
                .toList();
    }

    public List<String> names(String database) {
        return stores().flatMap(store -> store.names(database).stream()).toList();
    }

    public Optional<CatalogBaseTable> find(ObjectPath path) {
        return stores().flatMap(store -> store.find(path).stream()).findFirst();
    }

    /** The store that has a definition of this name. */
    public Optional<DefinitionStore> storeOf(ObjectPath path) {
        return stores().filter(store -> store.find(path).isPresent()).findFirst();
    }

    /** Returns false if the name is taken. */
    public boolean create(ObjectPath path, ResolvedCatalogBaseTable<?> definition) {
        DefinitionStore store = !(definition instanceof CatalogView)
                ? tables
                : catalogViews.isSupported(path.getDatabaseName()) ? catalogViews : fileViews;
        return store.create(path, definition);
    }

    /** Refuses to give a view a name that it reads, directly or through other views. Flink would expand it forever. */
    public void checkNoCycle(ObjectPath name, CatalogBaseTable definition) {
        Set<ObjectPath> seen = new HashSet<>();
        Deque<CatalogBaseTable> open = new ArrayDeque<>(List.of(definition));
        while (!open.isEmpty()) {
            if (open.pop() instanceof CatalogView view) {
                format.sources(view.getExpandedQuery())
                        .filter(seen::add)
                        .filter(source -> Warehouse.isLegal(source.getObjectName()))
                        .forEach(source -> find(source).ifPresent(open::push));
            }
        }
        if (seen.contains(name)) {
            throw new ValidationException(
                    "Cannot keep view %s: it would read itself, directly or through other views. Change the query, or choose another name."
                            .formatted(name));
        }
    }

    public void dropAll(String database) {
        stores().forEach(store -> store.names(database).forEach(name -> store.drop(new ObjectPath(database, name))));
    }

    private Stream<DefinitionStore> stores() {
        return Stream.of(catalogViews, fileViews, tables);
    }
}

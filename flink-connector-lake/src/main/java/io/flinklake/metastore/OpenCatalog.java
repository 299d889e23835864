package io.flinklake.metastore;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.io.RoutingFileIO;
import io.flinklake.io.store.StoreAccess;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * An open Iceberg catalog, shared by all users in a JVM that have the same configuration. A {@link TableLocation}
 * cannot be closed, so the catalog is closed when this handle is garbage collected. Keep a reference to the handle for
 * as long as the catalog or one of its tables is in use.
 */
public final class OpenCatalog {
    private static final Cleaner CLEANER = Cleaner.create();
    private static final Cache<CatalogConfig, OpenCatalog> OPEN =
            Caffeine.newBuilder().weakValues().executor(Runnable::run).build();

    private final CatalogConfig config;
    private final Catalog catalog;

    /** The access to each table's files, by the table's name and folder. Its users share one set of vended credentials. */
    private final Cache<List<String>, StoreAccess> accesses = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(1024)
            .expireAfterWrite(Duration.ofMinutes(10))
            .build();

    private OpenCatalog(CatalogConfig config, Catalog catalog) {
        this.config = config;
        this.catalog = catalog;
    }

    public static OpenCatalog of(CatalogConfig config) {
        return OPEN.get(config, OpenCatalog::open);
    }

    public Catalog catalog() {
        return catalog;
    }

    /** The namespace of a database. Dots separate nested namespaces, unless a top-level one has that very name. */
    public Namespace namespace(String database) {
        Namespace whole = Namespace.of(database);
        Namespace nested = Namespace.of(database.split("\\.", -1));
        return nested.length() > 1
                        && catalog instanceof RESTCatalog
                        && !exists(whole)
                        && (exists(nested) || exists(Namespace.of(Arrays.copyOf(nested.levels(), nested.length() - 1))))
                ? nested
                : whole;
    }

    public TableIdentifier identifier(String database, String table) {
        return TableIdentifier.of(namespace(database), table);
    }

    /** Loads a table. If a REST server vends credentials for it, they are renewed by loading it again. */
    Table load(String database, String table) {
        Table loaded = catalog.loadTable(identifier(database, table));
        if (loaded.io() instanceof RoutingFileIO io) {
            io.use(accesses.get(
                    List.of(database, table, LocationUtil.stripTrailingSlash(loaded.location())),
                    key -> catalog instanceof RESTCatalog
                            ? renewable(
                                    config,
                                    io,
                                    key,
                                    open -> open.catalog
                                            .loadTable(open.identifier(database, table))
                                            .io())
                            : io.access()));
        }
        return loaded;
    }

    /** The FileIO of a table that this process has loaded of late; otherwise null. */
    @Nullable
    FileIO knownIo(String database, String table, String folder) {
        StoreAccess access = accesses.getIfPresent(List.of(database, table, folder));
        return access == null ? null : RoutingFileIO.of(access);
    }

    /** The access must not refer to a handle: the catalog refers to the access, and would then never be closed. */
    static StoreAccess renewable(
            CatalogConfig config, RoutingFileIO first, Object table, Function<OpenCatalog, FileIO> reload) {
        return new StoreAccess(first.access().grant(), List.of(config, table), () -> {
            OpenCatalog open = of(config);
            try {
                return ((RoutingFileIO) reload.apply(open)).access().grant();
            } catch (RuntimeException e) {
                throw config.failure("renew the credentials for " + table, e);
            } finally {
                Reference.reachabilityFence(open);
            }
        });
    }

    private boolean exists(Namespace namespace) {
        try {
            return ((SupportsNamespaces) catalog).namespaceExists(namespace);
        } catch (BadRequestException | IllegalArgumentException e) {
            // The server allows no such name.
            return false;
        }
    }

    @SuppressWarnings("try")
    private static OpenCatalog open(CatalogConfig config) {
        Map<String, String> properties = new HashMap<>(config.properties());
        properties.remove(CatalogConfig.TYPE);
        // Without unique locations, a new table would share the folder of a renamed table that had its name.
        properties.putIfAbsent(CatalogProperties.UNIQUE_TABLE_LOCATION, "true");
        Catalog catalog = CatalogTypes.create(config, properties);
        OpenCatalog handle = new OpenCatalog(config, catalog);
        Cleaner.Cleanable closing = CLEANER.register(handle, () -> {
            if (catalog instanceof AutoCloseable resource) {
                IOUtils.closeQuietly(resource);
            }
        });
        // The threads that a catalog starts must not keep the class loader of a job.
        try (TemporaryClassLoaderContext ignored =
                TemporaryClassLoaderContext.of(catalog.getClass().getClassLoader())) {
            catalog.initialize(config.name(), properties);
            return handle;
        } catch (RuntimeException | LinkageError e) {
            closing.clean();
            throw config.failure("open a connection", e);
        }
    }
}

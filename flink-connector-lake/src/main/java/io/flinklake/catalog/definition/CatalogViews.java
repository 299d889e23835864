package io.flinklake.catalog.definition;

import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.OpenCatalog;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.catalog.ResolvedCatalogView;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchViewException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.view.ViewBuilder;
import org.jspecify.annotations.Nullable;

/** The views that an Iceberg catalog holds itself, where other engines find them. It is empty if the catalog has no views. */
final class CatalogViews implements DefinitionStore {
    /** A REST server may announce views that its back end lacks. Iceberg's client gives the status only in its message. */
    private static final Pattern NOT_OFFERED = Pattern.compile("Unable to process \\(code: 40[56],");

    private final CatalogConfig config;
    private final ViewFormat format;
    private @Nullable OpenCatalog open;

    CatalogViews(CatalogConfig config, ViewFormat format) {
        this.config = config;
        this.format = format;
    }

    /** Whether the catalog takes views. A JDBC catalog does only with {@code jdbc.schema-version} V1. */
    boolean isSupported(String database) {
        return look(catalog -> catalog.listViews(open().namespace(database))).isPresent();
    }

    @Override
    public List<String> names(String database) {
        return look(catalog -> catalog.listViews(open().namespace(database))).orElse(List.of()).stream()
                .map(TableIdentifier::name)
                .toList();
    }

    @Override
    public Optional<CatalogBaseTable> find(ObjectPath path) {
        return look(catalog -> catalog.loadView(identifier(path)))
                .map(view -> format.toFlink(path, view.schema(), view.currentVersion(), view.properties()));
    }

    @Override
    public boolean create(ObjectPath path, ResolvedCatalogBaseTable<?> definition) {
        return change(
                "create view " + path,
                catalog -> builder(catalog, path, definition).create());
    }

    @Override
    public void replace(ObjectPath path, ResolvedCatalogBaseTable<?> definition) {
        if (!change(
                "alter view " + path,
                catalog -> builder(catalog, path, definition).replace())) {
            throw new ValidationException(
                    "Cannot alter view %s: another session has just done so. Check it, and try again.".formatted(path));
        }
    }

    @Override
    public boolean rename(ObjectPath path, ObjectPath target) {
        return change("rename view " + path, catalog -> catalog.renameView(identifier(path), identifier(target)));
    }

    @Override
    public void drop(ObjectPath path) {
        change("drop view " + path, catalog -> catalog.dropView(identifier(path)));
    }

    private ViewBuilder builder(ViewCatalog catalog, ObjectPath path, ResolvedCatalogBaseTable<?> definition) {
        ResolvedCatalogView view = (ResolvedCatalogView) definition;
        return catalog.buildView(identifier(path))
                .withSchema(format.schema(path, view))
                .withDefaultNamespace(identifier(path).namespace())
                .withQuery(ViewFormat.DIALECT, view.getExpandedQuery())
                .withProperties(format.properties(view));
    }

    /** Returns empty if there is no such view, or the catalog has none that this user may see. */
    private <T> Optional<T> look(Function<ViewCatalog, T> question) {
        try {
            return !config.isFileSystem() && open().catalog() instanceof ViewCatalog catalog
                    ? Optional.of(question.apply(catalog))
                    : Optional.empty();
        } catch (NoSuchViewException
                | NoSuchNamespaceException
                | UnsupportedOperationException
                | ForbiddenException
                | BadRequestException e) {
            return Optional.empty();
        } catch (RuntimeException e) {
            if (e instanceof RESTException
                    && NOT_OFFERED.matcher(String.valueOf(e.getMessage())).lookingAt()) {
                return Optional.empty();
            }
            throw config.failure("look for views", e);
        }
    }

    /** Returns false if a name is taken. */
    private boolean change(String action, Consumer<ViewCatalog> change) {
        try {
            change.accept((ViewCatalog) open().catalog());
            return true;
        } catch (AlreadyExistsException e) {
            return false;
        } catch (UnsupportedOperationException e) {
            throw new ValidationException(
                    "Cannot %s: the server of catalog '%s' does not offer that for views. Use CREATE TEMPORARY VIEW."
                            .formatted(action, config.name()),
                    e);
        } catch (RuntimeException e) {
            throw config.failure(action, e);
        }
    }

    private TableIdentifier identifier(ObjectPath path) {
        return open().identifier(path.getDatabaseName(), path.getObjectName());
    }

    private synchronized OpenCatalog open() {
        if (open == null) {
            open = OpenCatalog.of(config);
        }
        return open;
    }
}

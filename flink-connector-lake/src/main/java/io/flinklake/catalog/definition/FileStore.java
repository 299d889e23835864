package io.flinklake.catalog.definition;

import java.util.List;
import java.util.Optional;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.jspecify.annotations.Nullable;

/** A store whose definitions are {@link DefinitionFiles}. */
abstract class FileStore implements DefinitionStore {
    final DefinitionFiles files;

    FileStore(DefinitionFiles files) {
        this.files = files;
    }

    abstract CatalogBaseTable parse(ObjectPath path, String text);

    /** {@code old} is the text that the new one replaces; null for a new definition. */
    abstract String format(ObjectPath path, ResolvedCatalogBaseTable<?> definition, @Nullable String old);

    @Override
    public List<String> names(String database) {
        return files.names(database);
    }

    @Override
    public Optional<CatalogBaseTable> find(ObjectPath path) {
        return files.read(path).map(text -> parse(path, text));
    }

    @Override
    public boolean create(ObjectPath path, ResolvedCatalogBaseTable<?> definition) {
        return files.create(path, format(path, definition, null));
    }

    @Override
    public void replace(ObjectPath path, ResolvedCatalogBaseTable<?> definition) {
        files.replace(path, old -> format(path, definition, old));
    }

    @Override
    public boolean rename(ObjectPath path, ObjectPath target) {
        boolean isCopied = files.create(target, files.read(path).orElseThrow());
        if (isCopied) {
            files.drop(path);
        }
        return isCopied;
    }

    @Override
    public void drop(ObjectPath path) {
        files.drop(path);
    }
}

package io.flinklake.metastore.unshaded;

import io.flinklake.io.RoutingFileIO;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Adapts a catalog that was built against an {@link UnshadedIceberg} to our relocated {@link Catalog} interface. That
 * catalog only tracks table names and commits table metadata; all other files go through our own FileIO.
 */
public final class UnshadedCatalog implements InvocationHandler {
    private final UnshadedIceberg iceberg;
    private final FileIO io;
    private final Object target;

    private UnshadedCatalog(UnshadedIceberg iceberg, FileIO io, Object target) {
        this.iceberg = iceberg;
        this.io = io;
        this.target = target;
    }

    public static Catalog wrap(Object catalog, Map<String, String> properties) {
        UnshadedIceberg iceberg = new UnshadedIceberg(catalog.getClass().getClassLoader());
        if (!iceberg.isInstance(Catalog.class, catalog)) {
            throw new ValidationException(
                    "Invalid value '%s' for option 'catalog-impl'. Name a class that implements Iceberg's Catalog."
                            .formatted(catalog.getClass().getName()));
        }
        FileIO io = new RoutingFileIO();
        io.initialize(properties);
        return (Catalog) new UnshadedCatalog(iceberg, io, catalog)
                .as(Stream.of(Catalog.class, SupportsNamespaces.class, AutoCloseable.class)
                        .filter(type -> iceberg.isInstance(type, catalog))
                        .toArray(Class<?>[]::new));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object @Nullable [] arguments) {
        Object[] given = arguments == null
                ? new Object[0]
                : Arrays.stream(arguments).map(iceberg::toUnshaded).toArray();
        Object result = iceberg.call(method.getDeclaringClass(), target, method.getName(), given);
        if (method.getReturnType() == Catalog.TableBuilder.class) {
            return new UnshadedCatalog(iceberg, io, result).as(Catalog.TableBuilder.class);
        }
        if (method.getName().equals("createTransaction")) {
            return UnshadedCreation.wrap(iceberg, result, io);
        }
        if (method.getReturnType() == Table.class) {
            String name = (String) iceberg.call(Table.class, result, "name");
            Object operations = iceberg.call(HasTableOperations.class, result, "operations");
            return new BaseTable(new UnshadedTableOperations(iceberg, name, operations, io), name);
        }
        return iceberg.fromUnshaded(result);
    }

    private Object as(Class<?>... types) {
        return Proxy.newProxyInstance(Catalog.class.getClassLoader(), types, this);
    }
}

package io.flinklake.store;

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
 * Makes a catalog that was built for a {@link StockIceberg} one of ours. It keeps the names and swaps the metadata; all
 * other files go through our own file access.
 */
final class StockCatalog implements InvocationHandler {
    private final StockIceberg iceberg;
    private final FileIO io;
    private final Object target;

    private StockCatalog(StockIceberg iceberg, FileIO io, Object target) {
        this.iceberg = iceberg;
        this.io = io;
        this.target = target;
    }

    static Catalog around(Object catalog, Map<String, String> properties) {
        StockIceberg iceberg = new StockIceberg(catalog.getClass().getClassLoader());
        if (!iceberg.isInstance(Catalog.class, catalog)) {
            throw new ValidationException(
                    "Invalid value '%s' for option 'catalog-impl'. Name a class that implements Iceberg's Catalog."
                            .formatted(catalog.getClass().getName()));
        }
        FileIO io = new RoutingFileIO();
        io.initialize(properties);
        return (Catalog) new StockCatalog(iceberg, io, catalog)
                .as(Stream.of(Catalog.class, SupportsNamespaces.class, AutoCloseable.class)
                        .filter(type -> iceberg.isInstance(type, catalog))
                        .toArray(Class<?>[]::new));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object @Nullable [] arguments) {
        Object[] given = arguments == null
                ? new Object[0]
                : Arrays.stream(arguments).map(iceberg::toStock).toArray();
        Object result = iceberg.call(method.getDeclaringClass(), target, method.getName(), given);
        if (method.getReturnType() == Catalog.TableBuilder.class) {
            return new StockCatalog(iceberg, io, result).as(Catalog.TableBuilder.class);
        }
        if (method.getName().equals("createTransaction")) {
            return StockCreation.around(iceberg, result, io);
        }
        if (method.getReturnType() == Table.class) {
            String name = (String) iceberg.call(Table.class, result, "name");
            Object operations = iceberg.call(HasTableOperations.class, result, "operations");
            return new BaseTable(new StockTableOperations(iceberg, name, operations, io), name);
        }
        return iceberg.fromStock(result);
    }

    private Object as(Class<?>... types) {
        return Proxy.newProxyInstance(Catalog.class.getClassLoader(), types, this);
    }
}

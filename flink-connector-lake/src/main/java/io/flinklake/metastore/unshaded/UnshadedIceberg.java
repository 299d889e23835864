package io.flinklake.metastore.unshaded;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.MetadataUpdateParser;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.SortOrderParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NamespaceNotEmptyException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * Reflective access to a copy of Iceberg under its original package names, beside our relocated copy. A {@code twin}
 * parameter is our relocated class, and stands for the unshaded class of the same name. Values cross over as Iceberg's
 * own JSON, so the two copies may be of different versions.
 */
record UnshadedIceberg(ClassLoader loader) {
    boolean isInstance(Class<?> twin, @Nullable Object value) {
        try {
            return load(twin).isInstance(value);
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    /**
     * Calls the method of the unshaded class that accepts these arguments; a static one if the target is null. A void
     * or null result is returned as {@code true}.
     */
    Object call(Class<?> twin, @Nullable Object target, String name, @Nullable Object... arguments) {
        Method method = Arrays.stream(type(twin).getMethods())
                .filter(candidate -> candidate.getName().equals(name) && takes(candidate, arguments))
                .findFirst()
                .orElseThrow(() -> incompatible(twin.getSimpleName() + "." + name + " is missing", null));
        return Objects.requireNonNullElse(invoke(method, target, arguments), true);
    }

    /** Converts the Iceberg values that a catalog accepts to their unshaded classes, and returns others unchanged. */
    Object toUnshaded(Object value) {
        if (value instanceof Namespace namespace) {
            return call(Namespace.class, null, "of", (Object) namespace.levels());
        } else if (value instanceof TableIdentifier table) {
            return call(TableIdentifier.class, null, "of", toUnshaded(table.namespace()), table.name());
        } else if (value instanceof Schema schema) {
            return call(SchemaParser.class, null, "fromJson", SchemaParser.toJson(schema));
        } else if (value instanceof PartitionSpec spec) {
            return call(
                    PartitionSpecParser.class,
                    null,
                    "fromJson",
                    toUnshaded(spec.schema()),
                    PartitionSpecParser.toJson(spec));
        } else if (value instanceof SortOrder order) {
            return call(
                    SortOrderParser.class, null, "fromJson", toUnshaded(order.schema()), SortOrderParser.toJson(order));
        } else if (value instanceof MetadataUpdate update) {
            return call(MetadataUpdateParser.class, null, "fromJson", MetadataUpdateParser.toJson(update));
        }
        return value;
    }

    /** Converts the namespaces and table identifiers that a catalog returns, and lists of them, to our classes. */
    Object fromUnshaded(Object value) {
        if (value instanceof List<?> values) {
            return values.stream().map(this::fromUnshaded).toList();
        } else if (isInstance(Namespace.class, value)) {
            return Namespace.of((String[]) call(Namespace.class, value, "levels"));
        } else if (isInstance(TableIdentifier.class, value)) {
            Namespace namespace = (Namespace) fromUnshaded(call(TableIdentifier.class, value, "namespace"));
            return TableIdentifier.of(namespace, (String) call(TableIdentifier.class, value, "name"));
        }
        return value;
    }

    TableMetadata metadata(String location, Object stock) {
        String json = (String) call(TableMetadataParser.class, null, "toJson", stock);
        try {
            return TableMetadataParser.fromJson(location, json);
        } catch (IllegalArgumentException e) {
            // An Iceberg release that predates row lineage drops those fields of format version 3.
            throw incompatible("it leaves out a part of " + location, e);
        }
    }

    /** Applies the uncommitted changes of our metadata to the unshaded metadata, and returns the result. */
    Object withChangesOf(TableMetadata ours, Object stock) {
        Object builder = call(TableMetadata.class, null, "buildFrom", stock);
        for (MetadataUpdate change : ours.changes()) {
            call(MetadataUpdate.class, toUnshaded(change), "applyTo", builder);
        }
        return call(TableMetadata.Builder.class, builder, "build");
    }

    private Class<?> type(Class<?> twin) {
        try {
            return load(twin);
        } catch (ClassNotFoundException e) {
            throw incompatible(twin.getSimpleName() + " is missing", e);
        }
    }

    private Class<?> load(Class<?> twin) throws ClassNotFoundException {
        return Class.forName(IcebergClasses.usual(twin.getName()), false, loader);
    }

    private static boolean takes(Method method, @Nullable Object[] arguments) {
        Class<?>[] types = method.getParameterTypes();
        boolean fits = types.length == arguments.length;
        for (int i = 0; fits && i < types.length; i++) {
            fits = arguments[i] == null
                    || (types[i] == boolean.class ? Boolean.class : types[i]).isInstance(arguments[i]);
        }
        return fits;
    }

    @SuppressWarnings("try")
    private @Nullable Object invoke(Method method, @Nullable Object target, @Nullable Object[] arguments) {
        try (TemporaryClassLoaderContext ignored = TemporaryClassLoaderContext.of(loader)) {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw translate(Objects.requireNonNull(e.getCause()));
        } catch (IllegalAccessException e) {
            throw incompatible(method.getName() + " is not public", e);
        }
    }

    /** Maps an unshaded exception to our class. During a commit, any unmapped one counts as an unknown outcome. */
    private RuntimeException translate(Throwable e) {
        String message = e.getMessage();
        if (isInstance(CommitFailedException.class, e)) {
            return new CommitFailedException(e, "%s", message);
        } else if (isInstance(CommitStateUnknownException.class, e)) {
            return new CommitStateUnknownException(e);
        } else if (isInstance(NoSuchTableException.class, e)) {
            return new NoSuchTableException(e, "%s", message);
        } else if (isInstance(NoSuchNamespaceException.class, e)) {
            return new NoSuchNamespaceException(e, "%s", message);
        } else if (isInstance(AlreadyExistsException.class, e)) {
            return new AlreadyExistsException(e, "%s", message);
        } else if (isInstance(NamespaceNotEmptyException.class, e)) {
            return new NamespaceNotEmptyException(e, "%s", message);
        } else if (isInstance(CleanableFailure.class, e)) {
            return new ValidationException(e, "%s", message);
        }
        return e instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(e);
    }

    private static RuntimeException incompatible(String reason, @Nullable Throwable cause) {
        return new org.apache.flink.table.api.ValidationException(
                "Cannot use the Iceberg jar behind 'catalog-impl': %s. Install a newer, whole Iceberg runtime."
                        .formatted(reason),
                cause);
    }
}

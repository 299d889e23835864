package io.flinklake.catalog.procedure;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.plan.WriteTarget;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.iceberg.Table;

/** Finds the table that a procedure's first argument names: {@code db.t} in the catalog, or a path. */
public interface TableResolver {
    /** Returns the table's location. A table that is named by its path need not exist yet. */
    TableLocation location(String nameOrPath);

    /** The location of a path, which is reached with the catalog's options for object stores. */
    TableLocation files(String path);

    /**
     * Lazily lists the tables that might share this table's folder: those of the catalog, and for a path also those in
     * sibling folders.
     */
    Stream<TableLocation> tablesThatMayShareFiles(String nameOrPath);

    /** The column of a table's stored watermark, or else that of its waterline. */
    Optional<String> watermarkColumn(Table table);

    /** Registers the table and its whole catalog in a new session, and returns the table's quoted name there. */
    String declareIn(TableEnvironment session, String nameOrPath);

    /**
     * Runs {@code filling} on a table. A catalog table that does not exist is created first, and is dropped again if
     * the operation is refused while it is still empty.
     */
    <T> T createAndPopulate(
            String nameOrPath, Supplier<WriteTarget.NewTable> design, Function<TableLocation, T> filling);
}

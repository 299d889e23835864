package io.flinklake.catalog.procedure;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.plan.WriteTarget;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableEnvironment;

/** Finds the table that a procedure's first argument names: {@code db.t} in the catalog, or a path. */
public interface TableResolver {
    /** A table that is named by its path need not exist yet. */
    TableLocation location(String nameOrPath);

    /** The tables that might share its folder: those of the catalog, and for a path those next to it. It is lazy. */
    Stream<TableLocation> around(String nameOrPath);

    /** Makes the table known to a new session, with all others of the catalog, and returns its quoted name there. */
    String declareIn(TableEnvironment session, String nameOrPath);

    /**
     * Fills a table, which is created first if it is named and absent. Such a table is dropped if it stays empty
     * through a failure.
     */
    <T> T fill(String nameOrPath, Supplier<WriteTarget.NewTable> design, Function<TableLocation, T> filling);
}

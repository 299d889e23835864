package io.flinklake.e2e;

import io.flinklake.catalog.procedure.Procedures;
import io.flinklake.catalog.procedure.Tables;
import io.flinklake.store.TableLocation;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.procedures.Procedure;

/** A catalog with nothing but the procedures, for tables that are named by their paths. */
public final class PathProcedures extends GenericInMemoryCatalog implements Tables {
    private PathProcedures() {
        super("paths", Procedures.DATABASE);
    }

    /** Calls a procedure whose arguments are all paths. */
    public static List<String> call(Sql session, String procedure, Path... arguments) {
        if (session.environment().getCatalog("paths").isEmpty()) {
            session.environment().registerCatalog("paths", new PathProcedures());
        }
        String quoted = Stream.of(arguments)
                .map(path -> "'" + path.toString().replace("'", "''") + "'")
                .collect(Collectors.joining(", "));
        return session.rows(
                "CALL paths.sys.%s(%s)", procedure, arguments.length == 1 ? "`table` => " + quoted : quoted);
    }

    @Override
    public Procedure getProcedure(ObjectPath name) {
        return Procedures.find(name.getObjectName(), this).orElseThrow();
    }

    @Override
    public TableLocation location(String path) {
        return TableLocation.ofPath(path);
    }

    @Override
    public String declareIn(TableEnvironment session, String path) {
        throw new UnsupportedOperationException();
    }
}

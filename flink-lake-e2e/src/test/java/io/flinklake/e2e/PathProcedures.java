package io.flinklake.e2e;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Calls procedures on tables that are named by their paths. */
public final class PathProcedures {
    private PathProcedures() {}

    /** All arguments are paths. */
    public static List<String> call(Sql session, String procedure, Path... arguments) {
        session.run(
                "CREATE CATALOG IF NOT EXISTS paths WITH ('type' = 'lake', 'warehouse' = %s)",
                quoted(arguments[0].resolveSibling("warehouse")));
        return session.rows(
                "CALL paths.sys.%s(%s)",
                procedure, Stream.of(arguments).map(PathProcedures::quoted).collect(Collectors.joining(", ")));
    }

    private static String quoted(Path path) {
        return "'" + path.toString().replace("'", "''") + "'";
    }
}

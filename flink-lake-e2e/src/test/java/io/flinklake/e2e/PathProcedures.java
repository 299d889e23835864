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
        return callOn(
                session,
                procedure,
                arguments[0],
                Stream.of(arguments).skip(1).map(Path::toString).toArray(String[]::new));
    }

    /** The arguments after the table are all text. */
    public static List<String> callOn(Sql session, String procedure, Path table, String... arguments) {
        session.run(
                "CREATE CATALOG IF NOT EXISTS paths WITH ('type' = 'lake', 'warehouse' = %s)",
                quoted(table.resolveSibling("warehouse").toString()));
        return session.rows(
                "CALL paths.sys.%s(%s)",
                procedure,
                Stream.concat(Stream.of(table.toString()), Stream.of(arguments))
                        .map(PathProcedures::quoted)
                        .collect(Collectors.joining(", ")));
    }

    private static String quoted(String text) {
        return "'" + text.replace("'", "''") + "'";
    }
}

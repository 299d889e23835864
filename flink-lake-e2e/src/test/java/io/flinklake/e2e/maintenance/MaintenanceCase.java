package io.flinklake.e2e.maintenance;

import io.flinklake.e2e.Sql;
import io.flinklake.e2e.StreamCase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Calls the procedures of a catalog {@code lake} on the table {@code t}, by its path. */
abstract class MaintenanceCase extends StreamCase {
    @BeforeEach
    void createCatalog(@TempDir Path warehouse) {
        sql.run("CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '%s')", warehouse);
    }

    /** The further arguments are named. */
    List<String> call(String procedure, String... arguments) {
        return call(sql, procedure, arguments);
    }

    List<String> call(Sql session, String procedure, String... arguments) {
        return session.rows(
                "CALL lake.sys.%s(`table` => '%s'%s)",
                procedure,
                path.toString().replace("'", "''"),
                Stream.of(arguments).map(argument -> ", " + argument).collect(Collectors.joining()));
    }

    /** The names of all files beneath one of the table's folders. */
    List<String> stored(String folder) {
        try (Stream<Path> files = Files.walk(path.resolve(folder))) {
            return files.filter(Files::isRegularFile)
                    .map(file -> file.getFileName().toString())
                    .filter(name -> !name.startsWith("."))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String summary(String key) {
        return iceberg().table().currentSnapshot().summary().get(key);
    }
}

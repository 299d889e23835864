package io.flinklake.e2e;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Works on one lake table, {@code t}, at a path that needs quoting. */
@ExtendWith(LakeCluster.class)
public abstract class TableCase {
    protected Sql sql = Sql.batch();
    protected Path path;

    @BeforeEach
    protected void choosePath(@TempDir Path folder) {
        path = folder.resolve("it's a täble");
    }

    /** Options are written as {@code name=value}. */
    protected void declare(String definition, String... options) {
        declareAs("t", definition, options);
    }

    protected void declareAs(String name, String definition, String... options) {
        sql.run("DROP TABLE IF EXISTS %s", name);
        sql.run("CREATE TABLE %s %s %s", name, definition, with(options));
    }

    protected String with(String... options) {
        return with(path, options);
    }

    protected static String with(Path table, String... options) {
        return Arrays.stream(options)
                .map(option -> ", '" + option.replace("'", "''").replaceFirst("=", "' = '") + "'")
                .collect(Collectors.joining(
                        "",
                        "WITH ('connector' = 'lake', 'path' = '"
                                + table.toString().replace("'", "''") + "'",
                        ")"));
    }

    protected IcebergTable iceberg() {
        return IcebergTable.load(path);
    }
}

package io.flinklake.e2e.engines;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.PathProcedures;
import io.flinklake.e2e.StreamCase;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.iceberg.FileContent;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Iceberg's own Flink sink upserts with equality deletes, and with positions for a key that it has just written. */
class IcebergFlinkITCase extends StreamCase {
    @TempDir
    static Path warehouse;

    private static OtherEngine flink;

    @BeforeAll
    static void startFlink() throws IOException {
        flink = OtherEngine.icebergOnFlink(warehouse);
        flink.run(
                "CREATE CATALOG ice WITH ('type' = 'iceberg', 'catalog-type' = 'hadoop', 'cache-enabled' = 'false', 'warehouse' = '%s')",
                warehouse);
        flink.run("CREATE DATABASE ice.db");
    }

    @AfterAll
    static void stopFlink() {
        flink.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void weReadStreamAndCompactItsUpserts(int version) {
        String table = "ice.db.t" + version;
        path = warehouse.resolve("db/t" + version);
        flink.run(
                "CREATE TABLE %s %s WITH ('format-version' = '%s', 'write.upsert.enabled' = 'true')",
                table, KEYED, version);
        flink.run("INSERT INTO %s VALUES (1, 'a'), (2, 'b'), (3, 'c'), (2, 'b2')", table);
        declare(KEYED);
        LiveQuery stream = stream("SELECT * FROM t").awaitRows("1|a", "2|b2", "3|c");

        flink.run("INSERT INTO %s VALUES (1, 'a2'), (4, 'd'), (4, 'd2')", table);
        assertThat(iceberg().files())
                .anyMatch(task ->
                        task.deletes().stream().anyMatch(file -> file.content() == FileContent.EQUALITY_DELETES));
        assertThat(batch("SELECT * FROM t")).containsExactly("1|a2", "2|b2", "3|c", "4|d2");
        stream.awaitRows("1|a2", "2|b2", "3|c", "4|d2");

        PathProcedures.call(sql, "compact", path);
        flink.run("INSERT INTO %s VALUES (3, 'c2')", table);
        stream.awaitRows("1|a2", "2|b2", "3|c2", "4|d2");
        assertThat(stream.log().subList(3, stream.log().size()))
                .containsExactlyInAnyOrder("-U 1|a", "+U 1|a2", "+I 4|d2", "-U 3|c", "+U 3|c2");
        assertThat(batch("SELECT * FROM t")).isEqualTo(iceberg().rows()).isEqualTo(stream.rows());
    }
}

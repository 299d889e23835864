package io.flinklake.e2e.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.cluster.RealCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.aws.glue.GlueCatalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code docs/examples/application}, on a stock cluster that has nothing of ours. {@code .ci/services} builds the jar. */
@Services
class ApplicationJarITCase {
    @Test
    void oneJarWritesToGlueAndS3(@TempDir Path folder) throws Exception {
        try (Aws aws = new Aws();
                RealCluster cluster = new RealCluster(folder, List.of(), List.of())) {
            cluster.removeOurJar();
            cluster.startJobManager();
            cluster.startTaskManager();
            Map<String, String> options = aws.options();
            options.putAll(Map.of(
                    "catalog-type",
                    "glue",
                    "warehouse",
                    "s3://lake/w",
                    "client.access-key-id",
                    Aws.OUTSIDER,
                    "client.assume-role.arn",
                    Aws.ROLE));
            List<String> command = new ArrayList<>(List.of(
                    "flink",
                    "run",
                    "-Dexecution.checkpointing.interval=1s",
                    Path.of("target/application/target/application.jar")
                            .toAbsolutePath()
                            .toString()));
            options.forEach((name, value) -> command.add(name + "=" + value));
            cluster.awaitTaskManagers(1);

            cluster.run(command.toArray(String[]::new));

            try (GlueCatalog glue = new GlueCatalog()) {
                glue.initialize("lake", aws.icebergOptions());
                Eventually.holds(() -> {
                    try (var rows = IcebergGenerics.read(glue.loadTable(TableIdentifier.of("default", "totals")))
                            .build()) {
                        assertThat(rows)
                                .extracting(row -> row.get(0) + "|" + row.get(1))
                                .containsExactlyInAnyOrder("0|2550", "1|2500");
                    }
                });
            }
        }
    }
}

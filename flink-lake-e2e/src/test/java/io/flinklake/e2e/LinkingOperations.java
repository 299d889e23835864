package io.flinklake.e2e;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.util.LockManagers;

/** Iceberg's own operations, but for the last step of a commit: its rename can overwrite that of a racing writer. */
final class LinkingOperations extends HadoopTableOperations {
    private final Path metadata;

    LinkingOperations(Path table) {
        super(
                new org.apache.hadoop.fs.Path(table.toString()),
                new HadoopFileIO(new org.apache.hadoop.conf.Configuration()),
                new org.apache.hadoop.conf.Configuration(),
                LockManagers.defaultLockManager());
        this.metadata = table.resolve("metadata");
    }

    @Override
    public void commit(TableMetadata base, TableMetadata next) {
        int version = Integer.parseInt(base.metadataFileLocation().replaceAll(".*/v(\\d+)\\.metadata\\.json", "$1"));
        try {
            Path draft =
                    Files.writeString(metadata.resolve(UUID.randomUUID() + ".draft"), TableMetadataParser.toJson(next));
            Files.createLink(metadata.resolve("v" + (version + 1) + ".metadata.json"), draft);
            refresh();
        } catch (FileAlreadyExistsException e) {
            throw new CommitFailedException(e, "Another writer came first");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

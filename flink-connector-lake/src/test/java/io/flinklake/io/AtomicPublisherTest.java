package io.flinklake.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.metastore.TableLocation;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;
import org.apache.iceberg.Schema;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

public class AtomicPublisherTest {
    @TempDir
    File folder;

    @ParameterizedTest
    @ValueSource(strings = {"file", "swebhdfs"})
    void onlyTheFirstDraftGetsTheName(String scheme) throws IOException {
        Files.writeString(folder.toPath().resolve("first"), "1");
        Files.writeString(folder.toPath().resolve("second"), "2");
        String root = scheme + ":" + folder;
        AtomicPublisher publisher = AtomicPublisher.of(new FlinkFileIO(), root);

        assertThat(publisher.publish(root + "/first", root + "/v1")).isTrue();
        assertThat(publisher.publish(root + "/second", root + "/v1")).isFalse();
        assertThat(new File(folder, "v1")).hasContent("1");
    }

    @Test
    void aFileSystemWithoutCreateIfAbsentIsReadOnly() {
        new HadoopTables()
                .create(new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())), folder.toString());
        TableLocation location = TableLocation.ofPath("objects:" + folder);

        assertThat(location.load().schema().columns()).hasSize(1);
        assertThatThrownBy(location::checkWritable)
                .hasMessageContainingAll("'objects' file system", "through a catalog");
        assertThatThrownBy(location.load().updateProperties().set("a", "b")::commit)
                .hasMessageContaining("'objects' file system");
    }

    /** The local disk under another scheme. */
    public static class ObjectStore extends LocalFileSystem implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "objects";
        }

        @Override
        public URI getUri() {
            return URI.create(getScheme() + ":/");
        }

        @Override
        public FileSystem create(URI uri) {
            return this;
        }
    }

    /** Renames as HDFS does: never over a file. */
    public static final class HdfsLike extends ObjectStore {
        @Override
        public String getScheme() {
            return "swebhdfs";
        }

        @Override
        public boolean rename(Path source, Path target) throws IOException {
            return !exists(target) && super.rename(source, target);
        }
    }
}

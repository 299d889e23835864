package io.flinklake.metastore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.io.FlinkFileIO;
import io.flinklake.metastore.TableLocation.Contents;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableLocationTest {
    private static final Schema SCHEMA = new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));

    @TempDir
    Path folder;

    @Test
    void everySpellingOfALocalPathIsOneLocation() {
        Path relative = Path.of("").toAbsolutePath().relativize(folder);
        for (String spelling : new String[] {
            folder + "/",
            folder + "//x/..",
            "file:" + folder,
            "file://" + folder,
            "file://localhost" + folder,
            relative.toString(),
            "file:" + relative
        }) {
            assertThat(TableLocation.ofPath(spelling).path()).as(spelling).isEqualTo("file:" + folder);
        }
    }

    @Test
    void oddCharactersStayText() throws IOException {
        Path odd = folder.resolve("50%25 off #1? 10:00 東京");
        TableLocation location = TableLocation.ofPath(odd.toString());
        try (OutputStream out =
                location.io().newOutputFile(location.path() + "/a:b%20c").create()) {
            out.write(7);
        }

        assertThat(odd.resolve("a:b%20c")).hasBinaryContent(new byte[] {7});
        assertThat(location.contents()).isEqualTo(Contents.PARQUET);
    }

    @Test
    void tellsWhatIsThere() throws IOException {
        assertThat(at("none").contents()).isEqualTo(Contents.ABSENT);
        touch("markers/_SUCCESS", "markers/.DS_Store", "markers/_temporary/part-0.parquet");
        assertThat(at("markers").contents()).isEqualTo(Contents.EMPTY);
        touch("hive/_day=1/part-0.parquet", "plain/data/part-0.parquet", "plain/metadata/part-0.parquet");
        assertThat(at("hive").contents()).isEqualTo(Contents.PARQUET);
        assertThat(at("plain").contents()).isEqualTo(Contents.PARQUET);
        assertThat(at("plain/data/part-0.parquet").contents()).isEqualTo(Contents.PARQUET);
        new HadoopTables().create(SCHEMA, folder + "/table");
        assertThat(at("table").contents()).isEqualTo(Contents.ICEBERG);
    }

    @Test
    void uncommittedFilesAreNeverPlainParquet() throws IOException {
        at("t").reserve();
        touch("t/data/a.parquet", "t/metadata/snap-1.avro", "t/metadata/draft-1.metadata.json");
        assertThat(at("t").contents()).isEqualTo(Contents.EMPTY);
        assertThatThrownBy(at("t")::load).hasMessageContaining("Cannot find an Iceberg table at file:" + folder);

        touch("t/copied-in.parquet");
        assertThatThrownBy(at("t")::contents).hasMessageContaining("an insert that never committed");
        touch("foreign/data/a.parquet", "foreign/metadata/snap-1.avro");
        assertThatThrownBy(at("foreign")::contents).hasMessageContaining("no metadata/vN.metadata.json");
        touch("delta/_delta_log/0.json", "delta/part-0.parquet");
        assertThatThrownBy(at("delta")::contents).hasMessageContaining("Delta or Hudi");
    }

    @Test
    void aCatalogsTableOpensOnlyByItsMetadataFileAndReadOnly() throws IOException {
        new HadoopTables().create(SCHEMA, folder + "/t");
        String file = "t/metadata/00001-" + UUID.randomUUID() + ".metadata.json";
        Files.copy(folder.resolve("t/metadata/v1.metadata.json"), folder.resolve(file));

        assertThatThrownBy(at("t")::contents).hasMessageContainingAll("table of a catalog", file);
        assertThatThrownBy(at("t")::checkWritable).hasMessageContaining("table of a catalog");
        assertThat(at(file).contents()).isEqualTo(Contents.ICEBERG);
        assertThat(at(file).load().schema().asStruct()).isEqualTo(SCHEMA.asStruct());
        assertThatThrownBy(at(file)::checkWritable).hasMessageContaining("read-only");
    }

    @Test
    void badPathsAreNamed() {
        assertThatThrownBy(() -> TableLocation.ofPath(" ")).hasMessageContaining("Invalid 'path': it is empty");
        assertThatThrownBy(() -> TableLocation.ofPath("file://data/orders"))
                .hasMessageContaining("Invalid 'path' 'file://data/orders'");
    }

    @Test
    void aKnownLengthNeedsNoFileAndAMissingFileIsNamed() {
        FileIO io = new FlinkFileIO();
        String missing = folder + "/missing.parquet";

        assertThat(io.newInputFile(missing, 42).getLength()).isEqualTo(42);
        assertThatThrownBy(io.newInputFile(missing)::getLength).hasMessageContaining("Cannot read " + missing);
        assertThatThrownBy(io.newInputFile(missing, 42)::newStream).hasMessageContaining("Cannot read " + missing);
    }

    private TableLocation at(String name) {
        return TableLocation.ofPath(folder + "/" + name);
    }

    private void touch(String... names) throws IOException {
        for (String name : names) {
            Files.createDirectories(folder.resolve(name).getParent());
            Files.createFile(folder.resolve(name));
        }
    }
}

package io.flinklake.e2e.compatibility;

import io.flinklake.e2e.Sql;
import io.flinklake.e2e.faults.Mount;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** One release's unpacked archive: a warehouse, a compiled plan, a savepoint of its job, and expected answers. */
final class Release implements AutoCloseable {
    static final Path ARCHIVES = Path.of("src/test/releases");

    final Path folder;
    final Mount mount;

    Release(Path folder) {
        this.folder = folder;
        this.mount = new Mount("release", folder);
    }

    static Release unpack(Path archive, Path folder) throws IOException {
        try (InputStream file = Files.newInputStream(archive);
                ZipInputStream zip = new ZipInputStream(file)) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Path target = folder.resolve(entry.getName());
                Files.createDirectories(target.getParent());
                Files.copy(zip, target);
            }
        }
        return new Release(folder);
    }

    void pack(Path archive) throws IOException {
        Files.createDirectories(archive.getParent());
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive, StandardOpenOption.CREATE_NEW));
                Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                zip.putNextEntry(new ZipEntry(folder.relativize(file).toString()));
                Files.copy(file, zip);
            }
        }
    }

    Sql open(Sql session) {
        session.run("CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '%s/warehouse')", mount.uri());
        session.run("USE CATALOG lake");
        return session;
    }

    /** Reads a file of records that blank lines separate. A record is a list of lines, such as a query and its rows. */
    List<List<String>> records(String name) throws IOException {
        return Stream.of(Files.readString(folder.resolve(name)).split("\n\n"))
                .map(record -> record.lines().toList())
                .toList();
    }

    void write(String name, Stream<List<String>> records) throws IOException {
        Files.writeString(
                folder.resolve(name),
                String.join(
                        "\n\n", records.map(lines -> String.join("\n", lines)).toList()));
    }

    @Override
    public void close() {
        mount.close();
    }
}

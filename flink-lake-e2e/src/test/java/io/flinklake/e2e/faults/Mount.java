package io.flinklake.e2e.faults;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Files;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** A local folder as {@code mounted://NAME}. Tables there name no path of the machine, and their files can fail. */
public final class Mount implements AutoCloseable {
    private static final Map<String, Mount> ALL = new ConcurrentHashMap<>();

    final Path folder;
    volatile Fault fault = Fault.none();
    final AtomicLong opened = new AtomicLong();
    final AtomicLong listed = new AtomicLong();
    final AtomicLong probed = new AtomicLong();
    private final String name;

    public Mount(String name, Path folder) {
        this.name = name;
        this.folder = folder;
        ALL.put(name, this);
    }

    static Mount named(String name) throws IOException {
        Mount mount = ALL.get(name);
        if (mount == null) {
            throw new IOException("Nothing is mounted as " + name);
        }
        return mount;
    }

    /** How often a file has been opened for reading. */
    public long filesOpened() {
        return opened.get();
    }

    public long foldersListed() {
        return listed.get();
    }

    /** How often the status of a file has been asked for. */
    public long filesProbed() {
        return probed.get();
    }

    public String uri() {
        return "mounted://" + name;
    }

    /** The newest state of a table, for Iceberg's own reader. It meets no fault. */
    public Table table(String path) {
        try (Stream<Path> files = java.nio.file.Files.list(folder.resolve(path).resolve("metadata"))) {
            int newest = files.map(file -> file.getFileName().toString())
                    .filter(file -> file.matches("v\\d+\\.metadata\\.json"))
                    .mapToInt(file -> Integer.parseInt(file.replaceAll("\\D", "")))
                    .max()
                    .orElseThrow();
            return new BaseTable(
                    new StaticTableOperations(
                            "%s/%s/metadata/v%d.metadata.json".formatted(uri(), path, newest),
                            new Reads(uri(), folder.toString())),
                    path);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        ALL.remove(name);
    }

    private record Reads(String uri, String folder) implements FileIO {
        @Override
        public InputFile newInputFile(String location) {
            return Files.localInput(folder + location.substring(uri.length()));
        }

        @Override
        public OutputFile newOutputFile(String location) {
            throw new UnsupportedOperationException("Read-only");
        }

        @Override
        public void deleteFile(String location) {
            throw new UnsupportedOperationException("Read-only");
        }
    }
}

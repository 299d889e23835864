package io.flinklake.e2e.faults;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.fs.BlockLocation;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalDataInputStream;
import org.apache.flink.core.fs.local.LocalDataOutputStream;
import org.apache.flink.core.fs.local.LocalFileStatus;
import org.apache.flink.util.FileUtils;

/** Serves a {@link Mount}. It passes for HDFS, and like that never renames over a file. */
public final class MountedFileSystem extends FileSystem {
    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "mounted";
        }

        @Override
        public FileSystem create(URI uri) {
            return new MountedFileSystem(uri.getAuthority());
        }
    }

    private final String name;

    private MountedFileSystem(String name) {
        this.name = name;
    }

    @Override
    public URI getUri() {
        return URI.create("hdfs://" + name);
    }

    @Override
    public Path getWorkingDirectory() {
        return new Path("mounted://" + name + "/");
    }

    @Override
    public Path getHomeDirectory() {
        return getWorkingDirectory();
    }

    @Override
    public boolean isDistributedFS() {
        return true;
    }

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
        Mount.named(name).probed.incrementAndGet();
        fault().read();
        if (!Files.exists(local(path))) {
            throw new FileNotFoundException(path.toString());
        }
        return status(path);
    }

    @Override
    public FileStatus[] listStatus(Path folder) throws IOException {
        Mount.named(name).listed.incrementAndGet();
        fault().read();
        String[] names = local(folder).toFile().list();
        if (names == null) {
            throw new FileNotFoundException(folder.toString());
        }
        List<FileStatus> files = new ArrayList<>();
        for (String file : names) {
            files.add(status(new Path(folder + "/" + file)));
        }
        return files.toArray(FileStatus[]::new);
    }

    @Override
    public BlockLocation[] getFileBlockLocations(FileStatus file, long start, long length) {
        return new BlockLocation[0];
    }

    @Override
    public FSDataInputStream open(Path path, int bufferSize) throws IOException {
        Mount.named(name).opened.incrementAndGet();
        return open(path);
    }

    @Override
    public FSDataInputStream open(Path path) throws IOException {
        fault().read();
        return new LocalDataInputStream(local(path).toFile());
    }

    @Override
    public boolean mkdirs(Path path) throws IOException {
        java.nio.file.Path folder = local(path);
        return fault().step("mkdirs", path.getPath(), () -> Files.isDirectory(Files.createDirectories(folder)));
    }

    @Override
    public boolean delete(Path path, boolean recursive) throws IOException {
        java.nio.file.Path file = local(path);
        return fault().step("delete", path.getPath(), () -> {
            if (recursive && Files.isDirectory(file)) {
                FileUtils.deleteDirectory(file.toFile());
                return true;
            }
            return Files.deleteIfExists(file);
        });
    }

    @Override
    public boolean rename(Path from, Path to) throws IOException {
        java.nio.file.Path source = local(from);
        java.nio.file.Path target = local(to);
        return fault().step(
                        "rename",
                        to.getPath(),
                        () -> !Files.exists(target) && source.toFile().renameTo(target.toFile()));
    }

    @Override
    public FSDataOutputStream create(Path path, WriteMode mode) throws IOException {
        java.nio.file.Path file = local(path);
        Fault fault = fault();
        fault.step("create", path.getPath(), () -> {
            Files.createDirectories(file.getParent());
            return mode == WriteMode.OVERWRITE ? Files.write(file, new byte[0]) : Files.createFile(file);
        });
        return new LocalDataOutputStream(file.toFile()) {
            /** A write that fails leaves half its bytes. */
            @Override
            public void write(byte[] bytes, int from, int count) throws IOException {
                super.write(bytes, from, count / 2);
                fault.step("write", path.getPath(), () -> {
                    super.write(bytes, from + count / 2, count - count / 2);
                    return null;
                });
            }
        };
    }

    private FileStatus status(Path path) throws IOException {
        return new LocalFileStatus(local(path).toFile(), FileSystem.getLocalFileSystem()) {
            @Override
            public Path getPath() {
                return path;
            }
        };
    }

    private Fault fault() throws IOException {
        return Mount.named(name).fault;
    }

    private java.nio.file.Path local(Path path) throws IOException {
        return Mount.named(name).folder.resolve(path.getPath().replaceFirst("^/", ""));
    }
}

package io.flinklake.keycache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.flinklake.spill.SpillFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyCacheTest {
    private static final int SMALL_BUFFER = 2 << 10;

    private record Entry(int hash, String path, int position, String payload) {}

    private final Map<String, List<Entry>> files = new TreeMap<>();
    private final List<String> read = new CopyOnWriteArrayList<>();

    @TempDir
    Path folder;

    @BeforeEach
    void useOwnFolder() {
        useFolder(folder);
    }

    @AfterEach
    void useDefaultFolder() {
        SpillFile.useFoldersOf(new Configuration());
    }

    @ParameterizedTest
    @CsvSource({"1, 100000000", "2, 100000000", "3, 300000", "4, 40000"})
    void coveredFilesGiveExactlyTheirEntriesWhileFilesComeAndGo(long seed, long bound) {
        Random random = new Random(seed);
        int coveredRounds = 0;
        try (KeyCache cache = new KeyCache(bound, SMALL_BUFFER)) {
            for (int round = 0; round < 60; round++) {
                for (int more = random.nextInt(3); more >= 0; more--) {
                    // Few distinct hashes make runs of equal ones that span blocks.
                    int hashes = random.nextInt(4) == 0 ? 3 : 2000;
                    add(cache, "f" + round + "-" + more, random.nextInt(400), row -> spread(random.nextInt(hashes)));
                }
                files.keySet().forEach(cache::request);
                startFill(cache);
                // Files also leave while the fill is reading them.
                List<String> leaving = files.keySet().stream()
                        .filter(any -> random.nextInt(8) == 0)
                        .toList();
                leaving.forEach(cache::remove);
                cache.awaitFill(Duration.ofMinutes(1));
                leaving.forEach(files::remove);

                assertThat(cache.bytes()).isLessThanOrEqualTo(bound / 2);
                for (int hash : List.of(spread(0), spread(2), spread(random.nextInt(2000)), spread(-1))) {
                    assertFindsAll(cache, hash);
                }
                coveredRounds += files.keySet().stream().anyMatch(cache::covers) ? 1 : 0;
            }
        }
        assertThat(coveredRounds).isGreaterThan(50);
    }

    @Test
    void aFileOfMoreBuffersThanAreMergedAtOnceIsCovered() {
        try (KeyCache cache = new KeyCache(1 << 30, SMALL_BUFFER)) {
            add(cache, "large", 40_000, KeyCacheTest::spread);
            fill(cache);

            assertThat(cache.uncovered()).isEmpty();
            for (int row = 0; row < 40_000; row++) {
                assertThat(find(cache, spread(row)))
                        .containsExactly(files.get("large").get(row));
            }
        }
    }

    @Test
    void aFileIsCoveredOnlyOnceItsScansHaveCostEnough() {
        try (KeyCache cache = new KeyCache(1 << 30)) {
            add(cache, "hot", 1000, KeyCacheTest::spread);
            add(cache, "cold", 1000, KeyCacheTest::spread);
            cache.recordScan("cold", 1000);
            for (int scans = 0; scans < 10; scans++) {
                cache.recordScan("hot", 100_000);
                startFill(cache);
                cache.awaitFill(Duration.ofMinutes(1));
            }

            assertThat(cache.uncovered()).containsExactly("cold");
            assertThat(read).containsExactly("hot");
        }
    }

    @Test
    void whenPayloadsDoNotFitAllFilesAreStillCoveredByPosition() {
        try (KeyCache cache = new KeyCache(320_000, SMALL_BUFFER)) {
            IntStream.range(0, 10).forEach(file -> add(cache, "f" + file, 1000, row -> spread(file * 1000 + row)));
            fill(cache);

            assertThat(cache.uncovered()).isEmpty();
            assertThat(IntStream.range(0, 10_000)
                            .mapToObj(row -> find(cache, spread(row)).get(0).payload()))
                    .contains("")
                    .anyMatch(payload -> !payload.isEmpty());
        }
    }

    @Test
    void aSizeOfZeroReadsNothing() {
        try (KeyCache cache = new KeyCache(0)) {
            add(cache, "f", 10, row -> row);
            fill(cache);

            assertThat(cache.uncovered()).containsExactly("f");
            assertThat(read).isEmpty();
        }
    }

    @Test
    void aFileThatCannotBeReadStaysUncoveredAndLeavesNoEntries() {
        try (KeyCache cache = new KeyCache(1 << 30, SMALL_BUFFER)) {
            add(cache, "good", 500, row -> 7);
            add(cache, "broken", 500, row -> 7);
            fill(cache);

            assertThat(cache.uncovered()).containsExactly("broken");
            assertThat(find(cache, 7)).containsExactlyInAnyOrderElementsOf(files.get("good"));
        }
    }

    @Test
    void aFolderThatCannotBeWrittenLeavesFilesUncoveredUntilItCanBe() throws IOException {
        useFolder(Files.createFile(folder.resolve("no folder")));
        try (KeyCache cache = new KeyCache(1 << 30)) {
            add(cache, "f", 10, row -> row);
            fill(cache);
            assertThat(cache.uncovered()).containsExactly("f");

            useFolder(folder);
            cache.request("f");
            fill(cache);
            assertThat(find(cache, 3)).containsExactly(files.get("f").get(3));
        }
    }

    @ParameterizedTest
    @EnabledOnOs(OS.LINUX)
    @CsvSource({"cut, find", "zeroed, find", "flipped, find", "flipped, merge"})
    void damageEmptiesTheCacheAndItIsBuiltAgain(String damage, String noticedBy) throws IOException {
        try (KeyCache cache = new KeyCache(1 << 30)) {
            add(cache, "f", 5, row -> row);
            fill(cache);
            try (FileChannel file = FileChannel.open(openFiles().get(0), StandardOpenOption.WRITE)) {
                switch (damage) {
                    case "cut" -> file.truncate(20);
                    case "zeroed" -> file.write(ByteBuffer.allocate((int) file.size()), 0);
                    default -> file.write(ByteBuffer.wrap(new byte[] {99}), 8);
                }
            }

            if (noticedBy.equals("find")) {
                assertThat(cache.find(0, (path, position, payload, start, length) -> fail("A damaged entry came out")))
                        .isFalse();
            } else {
                add(cache, "g", 5, row -> 100 + row);
                fill(cache);
            }
            assertThat(cache.uncovered()).isEqualTo(files.keySet());

            fill(cache);
            assertThat(find(cache, 0)).containsExactly(files.get("f").get(0));
        }
        assertThat(openFiles()).isEmpty();
    }

    /** The cache's files have no name on Linux, but the process's descriptors lead to them. */
    private List<Path> openFiles() throws IOException {
        List<Path> found = new ArrayList<>();
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors) {
                if (Files.isRegularFile(descriptor)
                        && Files.readSymbolicLink(descriptor).startsWith(folder)) {
                    found.add(descriptor);
                }
            }
        }
        return found;
    }

    private static void useFolder(Path path) {
        SpillFile.useFoldersOf(new Configuration().set(CoreOptions.TMP_DIRS, path.toString()));
    }

    private static int spread(int number) {
        return (number * 0x9E3779B9) & Integer.MAX_VALUE;
    }

    private void add(KeyCache cache, String path, int rows, IntUnaryOperator hashes) {
        files.put(
                path,
                IntStream.range(0, rows)
                        .mapToObj(row -> new Entry(hashes.applyAsInt(row), path, row, path + "/" + row))
                        .toList());
        cache.add(path, rows);
    }

    private void fill(KeyCache cache) {
        files.keySet().forEach(cache::request);
        startFill(cache);
        cache.awaitFill(Duration.ofMinutes(1));
    }

    private void startFill(KeyCache cache) {
        cache.startFill(
                1,
                paths -> () -> new EntrySource() {
                    @Override
                    public void read(String path, Sink sink) throws IOException {
                        read.add(path);
                        for (Entry entry : files.get(path)) {
                            byte[] payload = entry.payload().getBytes(UTF_8);
                            sink.add(entry.hash(), entry.position(), payload, 0, payload.length);
                        }
                        if (path.equals("broken")) {
                            throw new IllegalStateException("its last page is damaged");
                        }
                    }

                    @Override
                    public void close() {}
                });
    }

    private void assertFindsAll(KeyCache cache, int hash) {
        List<Entry> found = find(cache, hash);
        assertThat(found.stream()
                        .map(entry -> entry.path() + "/" + entry.position())
                        .sorted()
                        .toList())
                .isEqualTo(files.values().stream()
                        .flatMap(List::stream)
                        .filter(entry -> entry.hash() == hash && cache.covers(entry.path()))
                        .map(Entry::payload)
                        .sorted()
                        .toList());
        assertThat(found)
                .allMatch(entry ->
                        entry.payload().isEmpty() || entry.payload().equals(entry.path() + "/" + entry.position()));
    }

    private static List<Entry> find(KeyCache cache, int hash) {
        List<Entry> found = new ArrayList<>();
        assertThat(cache.find(
                        hash,
                        (path, position, payload, start, length) ->
                                found.add(new Entry(hash, path, position, new String(payload, start, length, UTF_8)))))
                .isTrue();
        return found;
    }
}

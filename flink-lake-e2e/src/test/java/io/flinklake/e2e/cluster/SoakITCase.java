package io.flinklake.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.IcebergTable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchService;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Four {@link Teller}s move money, two on a cluster and two in processes of their own. Those processes and the task
 * managers are killed {@code -Dlake.test.kills} times, each time while some commit is writing its metadata.
 */
class SoakITCase {
    private static final int KILLS = Integer.getInteger("lake.test.kills", 4);
    private static final long OPENING_BALANCE = 1000;
    private static final long RECEIPTS_OF_A_PROCESS = 1_000_000;
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final Duration TASK_MANAGER_START = Duration.ofSeconds(15);

    @TempDir
    Path folder;

    private final List<Path> notes = new ArrayList<>();
    private RealCluster cluster;

    /** A process that is to be killed, once it has got to work. */
    private record Victim(Process process, Instant started, Path notes) {
        boolean isAtWork() {
            return notes == null ? started.plus(TASK_MANAGER_START).isBefore(Instant.now()) : Files.exists(notes);
        }
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // It notices by itself when the writers stall.
    void everySnapshotKeepsTheTotalAndEveryAcknowledgedTransfer() throws Exception {
        IcebergTable bank;
        int taskManagers = 0;
        try (RealCluster started = new RealCluster(folder, List.of(), List.of())) {
            cluster = started;
            bank = openBank();
            cluster.startJobManager();
            List<Victim> victims = new ArrayList<>(List.of(taskManager(), taskManager(), teller(), teller()));
            cluster.awaitTaskManagers(2);
            List<Victim> onCluster =
                    List.of(teller(String.valueOf(cluster.restPort)), teller(String.valueOf(cluster.restPort)));
            Random random = new Random(1);
            Instant deadline = Instant.now().plus(PATIENCE);
            for (int kills = 0; kills < KILLS; ) {
                assertThat(Instant.now()).as("the writers make progress").isBefore(deadline);
                awaitCommit(bank);
                Thread.sleep(random.nextInt(60));
                int chosen = 2 * (kills % 2) + random.nextInt(2);
                Victim victim = victims.get(chosen);
                assertThat(victim.process().isAlive()).isTrue();
                if (victim.isAtWork() && onCluster.stream().allMatch(Victim::isAtWork)) {
                    victim.process().destroyForcibly().waitFor();
                    victims.set(chosen, victim.notes() == null ? taskManager() : teller());
                    taskManagers += victim.notes() == null ? 1 : 0;
                    kills++;
                    deadline = Instant.now().plus(PATIENCE);
                }
            }
            long soFar = Files.size(onCluster.get(0).notes());
            while (Files.size(onCluster.get(0).notes()) == soFar) {
                assertThat(Instant.now()).as("the cluster goes on").isBefore(deadline);
                Thread.sleep(100);
            }
        }

        Set<Long> receipts = Set.of();
        int snapshots = 0;
        for (Snapshot snapshot : bank.table().snapshots()) {
            Set<Long> found = audit(bank.table(), snapshot);
            assertThat(found).hasSize(snapshots++);
            assertThat(found.containsAll(receipts)).isTrue();
            receipts = found;
        }
        List<Long> acknowledged = new ArrayList<>();
        for (Path file : notes) {
            if (Files.exists(file)) {
                Files.readAllLines(file).forEach(line -> acknowledged.add(Long.valueOf(line)));
            }
        }
        assertThat(acknowledged).isNotEmpty().isSubsetOf(receipts);
        System.out.printf(
                "%d kills, %d of task managers; %d transfers, %d acknowledged%n",
                KILLS, taskManagers, receipts.size(), acknowledged.size());
    }

    /** Each balance must follow from the receipts, which it would not after a lost or a doubled change. */
    private static Set<Long> audit(Table bank, Snapshot snapshot) throws IOException {
        long[] unexplained = new long[Teller.ACCOUNTS];
        Set<Long> ids = new HashSet<>();
        try (CloseableIterable<Record> rows =
                IcebergGenerics.read(bank).useSnapshot(snapshot.snapshotId()).build()) {
            for (Record row : rows) {
                long id = row.get(0, Long.class);
                assertThat(ids.add(id)).as("row %s stands once", id).isTrue();
                if (id < Teller.ACCOUNTS) {
                    unexplained[(int) id] += row.get(1, Long.class);
                } else {
                    unexplained[row.get(2, Long.class).intValue()] += row.get(4, Long.class);
                    unexplained[row.get(3, Long.class).intValue()] -= row.get(4, Long.class);
                }
            }
        }
        assertThat(unexplained).as("snapshot %s", snapshot.sequenceNumber()).containsOnly(OPENING_BALANCE);
        ids.removeIf(id -> id < Teller.ACCOUNTS);
        return ids;
    }

    private IcebergTable openBank() {
        List<Types.NestedField> columns = new ArrayList<>();
        for (String name : List.of("id", "balance", "payer", "payee", "amount")) {
            columns.add(Types.NestedField.optional(columns.size() + 1, name, Types.LongType.get()));
        }
        IcebergTable bank =
                IcebergTable.create(folder.resolve("bank"), new Schema(columns), PartitionSpec.unpartitioned(), 3);
        bank.append(LongStream.range(0, Teller.ACCOUNTS)
                .mapToObj(id -> bank.row(id, OPENING_BALANCE))
                .toList());
        return bank;
    }

    private static void awaitCommit(IcebergTable bank) throws IOException, InterruptedException {
        try (WatchService watcher = bank.path.getFileSystem().newWatchService()) {
            bank.path.resolve("metadata").register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            assertThat(watcher.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .as("a commit begins")
                    .isNotNull();
        }
    }

    private Victim taskManager() throws IOException {
        return new Victim(cluster.startTaskManager(), Instant.now(), null);
    }

    private Victim teller(String... port) throws IOException {
        Path file = folder.resolve("acknowledged-" + notes.size());
        notes.add(file);
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx768m",
                "-Djava.io.tmpdir=" + cluster.home.resolve("tmp")));
        command.addAll(RealCluster.jvmOptions());
        String classPath = String.join(
                File.pathSeparator,
                RealCluster.ourJar().toString(),
                cluster.home.resolve("lib") + "/*",
                Path.of("target/classes").toAbsolutePath().toString(),
                Path.of("target/test-classes").toAbsolutePath().toString());
        command.addAll(List.of(
                "-cp",
                classPath,
                Teller.class.getName(),
                folder.resolve("bank").toString(),
                file.toString(),
                String.valueOf(notes.size() * RECEIPTS_OF_A_PROCESS)));
        command.addAll(List.of(port));
        return new Victim(cluster.start(new ProcessBuilder(command)), Instant.now(), file);
    }
}

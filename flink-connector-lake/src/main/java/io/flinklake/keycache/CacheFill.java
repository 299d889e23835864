package io.flinklake.keycache;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads some data files into a new run, which also takes over the live entries of some older runs. It changes nothing
 * in the cache, so the cache can be used meanwhile.
 */
final class CacheFill {
    private static final Logger LOG = LoggerFactory.getLogger(CacheFill.class);
    private static final int MAX_MERGED_RUNS = 128;

    /** An older run is merged if it is at most this many times as large as the rest. That keeps the runs few. */
    private static final int SIZE_RATIO = 3;

    /** An older run, with the files of it that were live when the fill began. */
    record OldRun(HashRun run, long liveBytes, BitSet liveFiles) {
        static OldRun of(HashRun run) {
            BitSet live = new BitSet();
            IntStream.range(0, run.files.size())
                    .filter(i -> run.files.get(i).live)
                    .forEach(live::set);
            return new OldRun(run, run.liveBytes, live);
        }
    }

    /**
     * What a fill has made.
     *
     * @param added the new files that the run covers, with the size of their entries
     */
    record Result(HashRun run, Map<CachedFile, Long> added, List<HashRun> replaced) {}

    private final List<CachedFile> files;
    private final List<OldRun> older;
    private final long maxBytes;
    private final EntryBuffer buffer;
    private final List<HashRun> spilled = new ArrayList<>();
    private final List<HashRun> premerged = new ArrayList<>();
    private long payloadBytesLeft;
    private long bytes;
    private long entries;
    private volatile boolean cancelled;

    /**
     * Describes a fill.
     *
     * @param maxBytes the limit for the new entries. A file that would exceed it is left out
     * @param maxPayloadBytes the limit for their payloads. Later entries are stored without one
     */
    CacheFill(List<CachedFile> files, List<OldRun> older, long maxBytes, long maxPayloadBytes, int bufferBytes) {
        this.files = files;
        this.older = older;
        this.maxBytes = maxBytes;
        this.payloadBytesLeft = maxPayloadBytes;
        this.buffer = new EntryBuffer(bufferBytes);
    }

    List<CachedFile> files() {
        return files;
    }

    /** Makes {@link #run} fail soon. Any thread may call it. */
    void cancel() {
        cancelled = true;
    }

    Result run(Supplier<EntrySource> sources) throws IOException {
        try (EntrySource source = sources.get()) {
            Map<CachedFile, Long> added = new HashMap<>();
            for (int number = 0; number < files.size() && bytes < maxBytes; number++) {
                long before = bytes;
                if (read(source, number)) {
                    added.put(files.get(number), bytes - before);
                }
            }
            return merge(added);
        } finally {
            spilled.forEach(HashRun::close);
            premerged.forEach(HashRun::close);
        }
    }

    private boolean read(EntrySource source, int number) throws IOException {
        String path = files.get(number).path;
        try {
            source.read(
                    path,
                    (hash, position, payload, start, length) ->
                            add(hash, number, Math.toIntExact(position), payload, start, length));
            return true;
        } catch (NoRoom e) {
            return false;
        } catch (RuntimeException e) {
            checkNotCancelled();
            // The lookups go on scanning the file. They report the fault if it lies in a part that they need.
            LOG.info("Cannot cache the keys of {}: {}", path, e.toString());
            return false;
        }
    }

    private void add(int hash, int file, int position, byte[] payload, int start, int length) throws IOException {
        checkNotCancelled();
        int kept = length <= Math.min(EntryFormat.MAX_PAYLOAD_BYTES, payloadBytesLeft) ? length : 0;
        payloadBytesLeft -= kept;
        bytes += EntryFormat.HEADER_BYTES + kept;
        entries++;
        if (bytes > maxBytes) {
            throw new NoRoom();
        }
        if (buffer.isFullFor(kept)) {
            spill();
        }
        buffer.add(EntryFormat.storedHash(hash), file, position, payload, start, kept);
    }

    private void spill() throws IOException {
        try (HashRunWriter output = HashRunWriter.forMerging(buffer.bytes())) {
            for (EntryCursor sorted = buffer.drain(); sorted.next(); ) {
                output.add(sorted.bytes, sorted.start);
            }
            spilled.add(output.finish(files));
        }
        if (spilled.size() == MAX_MERGED_RUNS) {
            RunMerger merger = new RunMerger();
            int[] same = IntStream.range(0, files.size()).toArray();
            spilled.forEach(run -> merger.add(run.cursor(), same));
            try (HashRunWriter output = HashRunWriter.forMerging(
                    spilled.stream().mapToLong(HashRun::bytes).sum())) {
                merger.writeTo(output, this::checkNotCancelled);
                premerged.add(output.finish(files));
            }
            spilled.forEach(HashRun::close);
            spilled.clear();
        }
    }

    private Result merge(Map<CachedFile, Long> added) throws IOException {
        List<CachedFile> covered = new ArrayList<>();
        RunMerger merger = new RunMerger();
        int[] numbers = renumber(files, i -> added.containsKey(files.get(i)), covered);
        merger.add(buffer.drain(), numbers);
        Stream.concat(spilled.stream(), premerged.stream()).forEach(run -> merger.add(run.cursor(), numbers));
        List<HashRun> replaced = new ArrayList<>();
        long allBytes = bytes;
        long allEntries = entries;
        for (OldRun old : older.stream()
                .sorted(Comparator.comparingLong(OldRun::liveBytes))
                .toList()) {
            HashRun run = old.run();
            if (old.liveBytes() <= SIZE_RATIO * allBytes || old.liveBytes() < run.bytes() / 2) {
                merger.add(run.cursor(), renumber(run.files, old.liveFiles()::get, covered));
                replaced.add(run);
                allBytes += old.liveBytes();
                allEntries += Math.min(run.entries, old.liveBytes() / EntryFormat.HEADER_BYTES);
            }
        }
        try (HashRunWriter output = HashRunWriter.forLookups(allEntries, allBytes)) {
            merger.writeTo(output, this::checkNotCancelled);
            return new Result(output.finish(covered), added, replaced);
        }
    }

    /** Appends the files to keep to {@code covered}, and returns each file's number there. */
    private static int[] renumber(List<CachedFile> files, IntPredicate keep, List<CachedFile> covered) {
        int[] numbers = new int[files.size()];
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = RunMerger.DROPPED;
            if (keep.test(i)) {
                numbers[i] = covered.size();
                covered.add(files.get(i));
            }
        }
        return numbers;
    }

    private void checkNotCancelled() {
        if (cancelled) {
            throw new CancellationException();
        }
    }

    private static final class NoRoom extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }
}

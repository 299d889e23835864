package io.flinklake.index;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ValueMatcherCache;
import io.flinklake.scan.SnapshotScan;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Keeps the segments that were used last open, and stays away from those that have failed. Not thread-safe. */
final class SegmentCache implements AutoCloseable {
    private static final int MAX_OPEN = 32;

    private final SnapshotScan target;
    private final ScanCounts counts;
    private final ValueMatcherCache matchers = new ValueMatcherCache();
    private final Map<String, SegmentReader> open = new LinkedHashMap<>(MAX_OPEN, 0.75f, true);
    private final Set<String> failed = new HashSet<>();

    SegmentCache(SnapshotScan target, ScanCounts counts) {
        this.target = target;
        this.counts = counts;
    }

    /** Empty, with a warning, if the segment cannot be read; also if the use gives null. */
    <T> Optional<T> read(Segment segment, Function<SegmentReader, @Nullable T> use) {
        String path = segment.file().path();
        try {
            return failed.contains(path) ? Optional.empty() : Optional.ofNullable(use.apply(reader(segment.file())));
        } catch (RuntimeException e) {
            Index.warnOfDamage(path, e);
            failed.add(path);
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        IOUtils.closeAllQuietly(open.values());
        open.clear();
    }

    private SegmentReader reader(SegmentFile file) {
        SegmentReader reader = open.get(file.path());
        if (reader == null) {
            if (open.size() == MAX_OPEN) {
                IOUtils.closeQuietly(open.remove(open.keySet().iterator().next()));
            }
            reader = new SegmentReader(target, file, counts, matchers);
            open.put(file.path(), reader);
        }
        return reader;
    }
}

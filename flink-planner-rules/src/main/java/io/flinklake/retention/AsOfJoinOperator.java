package io.flinklake.retention;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.types.RowKind;

/**
 * An as-of join: a join beneath a Top-1 that orders by one side's time. The rows of that side are <em>versions</em>,
 * and those of the other side are <em>probes</em>. A probe is paired only with the latest versions that it can match,
 * because no other pair can rank first. If several versions tie, the Top-1 chooses among them.
 */
final class AsOfJoinOperator extends JoinOperator {
    private static final long serialVersionUID = 1L;

    private final int probes;
    private final int versions;

    /** How much later than a probe a version may be. */
    private final long reach;

    AsOfJoinOperator(Setup setup, Spec spec, Code code) {
        super(setup, spec, code);
        this.probes = requireNonNull(spec.asOf());
        this.versions = 1 - probes;
        this.reach = probes == LEFT ? requireNonNull(spec.most()) : -requireNonNull(spec.least());
    }

    @Override
    void change(int side, Entry entry, RowKind change) throws IOException {
        boolean adds = adds(change);
        if (side == probes) {
            emitAll(adds, entry, latestUpTo(entry.time() + reach));
        } else {
            rejoin(entry, adds);
        }
        if (adds) {
            add(side, entry);
        }
    }

    /**
     * Updates the probes that an added or removed version affects. The list of versions does not contain that version
     * at this point. New pairs are emitted before the retractions, so that the Top-1 sees a single update.
     */
    private void rejoin(Entry version, boolean adds) throws IOException {
        Rows waiting = rows(probes);
        int index = waiting.seek(probe -> probe.time() + reach >= version.time());
        if (index == waiting.size()) {
            return;
        }
        int later = rows(versions).seek(other -> other.time() > version.time());
        long superseded = later == rows(versions).size()
                ? Long.MAX_VALUE
                : rows(versions).get(later).time();
        List<Entry> without = latestUpTo(version.time());
        List<Entry> with = List.of(version);
        boolean ties = !without.isEmpty() && without.get(0).time() == version.time();
        for (; index < waiting.size() && waiting.get(index).time() + reach < superseded; index++) {
            Entry probe = waiting.get(index);
            if (!matches(probes, probe.row(), version.row())) {
                continue;
            }
            if (ties) {
                emitAll(adds, probe, with);
            } else {
                emitAll(true, probe, adds ? with : without);
                emitAll(false, probe, adds ? without : with);
            }
        }
    }

    /**
     * Emits a probe's pairs with versions of equal time. The join condition reads only a version's time, so either all
     * of them match or none does.
     */
    private void emitAll(boolean adds, Entry probe, List<Entry> tied) {
        RowKind change = adds ? RowKind.INSERT : RowKind.DELETE;
        if (!tied.isEmpty() && matches(probes, probe.row(), tied.get(0).row())) {
            tied.forEach(version -> emitPair(change, probes, probe.row(), version.row()));
        } else if (kind.isOuter()) {
            emitPair(change, probes, probe.row(), null);
        }
    }

    private List<Entry> latestUpTo(long time) throws IOException {
        Rows all = rows(versions);
        List<Entry> latest = new ArrayList<>(1);
        for (int index = all.seek(version -> version.time() > time) - 1; index >= 0; index--) {
            Entry version = all.get(index);
            if (!latest.isEmpty() && version.time() != latest.get(0).time()) {
                break;
            }
            latest.add(version);
        }
        return latest;
    }
}

package io.flinklake.benchmark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Supplier;

/** A Flink session whose tables can be put back as they were written. */
final class RestorableEngine implements Engine {
    private final SavedFolder tables;
    private final List<Dataset> datasets;
    private final Supplier<Engine> sessions;
    private Engine session;

    RestorableEngine(SavedFolder tables, List<Dataset> datasets, Supplier<Engine> sessions) {
        this.tables = tables;
        this.datasets = datasets;
        this.sessions = sessions;
        this.session = sessions.get();
    }

    @Override
    public Answer query(String sql) {
        return session.query(sql);
    }

    @Override
    public void execute(String sql) {
        session.execute(sql);
    }

    @Override
    public void restore() {
        try {
            tables.restore();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot restore " + tables.folder(), e);
        }
        // A catalog may remember snapshots that are now gone. The new one is used once, so that its caches are warm.
        session = sessions.get();
        datasets.forEach(dataset -> session.query("SELECT * FROM %s LIMIT 1".formatted(dataset.name())));
    }
}

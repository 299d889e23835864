package io.flinklake.source.stream;

import io.flinklake.read.LakeSplit;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.source.changelog.NetChanges;
import io.flinklake.vector.VectorRow;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads all changed files of a large step, keeps the rows of one share, and then yields their net changes. */
final class ShareReader implements AutoCloseable {
    private final StreamSplit.Share share;
    private final Iterator<FileChange> changes;
    private final ChangedFileReader files;
    private final RowEncoder encoder;
    private final NetChanges net = new NetChanges();

    ShareReader(StreamSplit.Share share, ReaderResources shared) {
        ChangeFeed.Planned planned = shared.plan(share.range());
        this.share = share;
        this.changes = planned.changes().iterator();
        this.files = new ChangedFileReader(shared.target(planned.schemaId()), shared);
        this.encoder = new RowEncoder(shared.spec);
    }

    /** Does a bounded piece of work, and returns the changes that are ready, which may be none. Null is the end. */
    NetChanges.@Nullable Messages next() throws IOException {
        if (!files.isInFile()) {
            if (!changes.hasNext()) {
                return net.next();
            }
            FileChange change = changes.next();
            files.start(change.kind(), LakeSplit.ofWholeFile(change.file()), change.earlierDeletes());
        }
        StepRows.OfFile rows = files.next();
        if (rows != null) {
            VectorRow row = new VectorRow(rows.batch().columns());
            for (int i = 0; i < rows.batch().size(); i++) {
                byte[] message = encoder.encode(row.at(i), share.step(), rows.effect(i));
                if (share.includes(NetChanges.hashOf(message))) {
                    net.add(message);
                }
            }
        }
        return new NetChanges.Messages(List.of(), share.nextHash());
    }

    @Override
    public void close() throws IOException {
        try (net) {
            files.close();
        }
    }
}

package io.flinklake.index;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.Inserts;
import io.flinklake.write.plan.WritePlan;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IndexRefreshTest {
    @Test
    void aSegmentWithoutLiveFilesGoesOnlyOnceItsCommitIsOverdue(@TempDir Path folder) throws Exception {
        WritePlan plan = Inserts.plan(folder, "id BIGINT", Map.of());
        Inserts.insert(plan, Inserts.ids(0, 1));
        TableLocation location = plan.location();
        IndexDefinition index = new IndexDefinition(
                "ix", UUID.randomUUID(), List.of(new IndexDefinition.KeyColumn(1, false)), List.of());
        Instant written = Instant.parse("2026-01-01T00:00:00Z");
        Segment pending = new Segment(
                new SegmentFile(index.folder(location) + "/a.parquet", 0, 0, List.of()),
                List.of(new Segment.Covered("file:/uncommitted", 1)),
                written);
        location.io().newOutputFile(pending.file().path()).create().close();
        pending.publish(location.io());

        assertThat(IndexRefresh.of(location, location.load(), index, written.plusSeconds(60))
                        .replaced())
                .isEmpty();
        assertThat(IndexRefresh.of(location, location.load(), index, written.plusSeconds(7200))
                        .replaced())
                .containsExactly(pending);
    }
}

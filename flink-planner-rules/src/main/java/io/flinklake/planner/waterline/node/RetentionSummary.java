package io.flinklake.planner.waterline.node;

import io.flinklake.retention.Retention;
import org.apache.calcite.rel.RelWriter;
import org.jspecify.annotations.Nullable;

/**
 * What one of our plan nodes keeps.
 *
 * @param text as {@code EXPLAIN} shows it; null if the node keeps every row
 */
public record RetentionSummary(
        Retention retention, @Nullable String text) {
    RelWriter explain(RelWriter writer) {
        return writer.itemIf("retention", text, text != null);
    }
}

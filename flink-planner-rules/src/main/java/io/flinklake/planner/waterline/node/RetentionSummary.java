package io.flinklake.planner.waterline.node;

import io.flinklake.retention.Retention;
import org.apache.calcite.rel.RelWriter;
import org.jspecify.annotations.Nullable;

/**
 * The retention of one of our plan nodes, with its description.
 *
 * @param text the description that {@code EXPLAIN} shows; null if the node keeps every row
 */
public record RetentionSummary(
        Retention retention, @Nullable String text) {
    RelWriter explain(RelWriter writer) {
        return writer.itemIf("retention", text, text != null);
    }
}

package io.flinklake.planner.waterline.analysis;

/**
 * A table's guarantee that its frozen rows do not change.
 *
 * @param stored true if a lake table enforces it; false if the user vouches for the table's {@code WATERMARK}
 */
public record WaterlineGuarantee(
        String table, String column, boolean stored, boolean insertOnly, boolean skipsFrozenChanges) {}

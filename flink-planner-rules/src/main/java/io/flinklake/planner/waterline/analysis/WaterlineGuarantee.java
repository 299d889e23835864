package io.flinklake.planner.waterline.analysis;

/**
 * A table's word that its frozen rows do not change.
 *
 * @param stored whether a lake table enforces it; otherwise the user vouches for the table's {@code WATERMARK}
 */
public record WaterlineGuarantee(String table, String column, boolean stored, boolean insertOnly) {}

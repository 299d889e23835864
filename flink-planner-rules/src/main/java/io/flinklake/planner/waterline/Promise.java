package io.flinklake.planner.waterline;

/**
 * A table's word that its frozen rows do not change.
 *
 * @param stored whether a lake table enforces it; otherwise the user vouches for the table's {@code WATERMARK}
 */
record Promise(String table, String column, boolean stored, boolean insertOnly) {}

package io.flinklake.write.plan;

import io.flinklake.schema.DeclaredTable;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What an INSERT statement and its table's DDL ask for.
 *
 * @param formatVersion applies only to a new table
 * @param properties the DDL's {@code write.*} and {@code commit.*} options
 */
public record WriteRequest(
        DeclaredTable declared,
        int formatVersion,
        Optional<List<SortColumn>> sortBy,
        Map<String, String> properties,
        Insert insert,
        WaterlineRules.Request waterline,
        List<PartitionTerm> partitioning) {

    /**
     * What the statement and its session say, as opposed to the DDL.
     *
     * @param staticPartition the PARTITION clause, by column name
     * @param unlistedColumns the columns that the statement's column list leaves out
     */
    public record Insert(
            Mode mode, Map<String, String> staticPartition, Set<String> unlistedColumns, ZoneId sessionZone) {}

    /** The kind of INSERT. */
    public enum Mode {
        APPEND,
        OVERWRITE,
        /** An overwrite of all rows that have the static partition's values, even if it names some partition columns or none. */
        REPLACE
    }
}

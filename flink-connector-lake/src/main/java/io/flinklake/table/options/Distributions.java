package io.flinklake.table.options;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.utils.EncodingUtils;

/** Turns {@code DISTRIBUTED BY} into Iceberg's bucket transform. */
final class Distributions {
    private Distributions() {}

    /** Appends the transform to the option {@code partitioning}. */
    static void addTo(Configuration options, String table, TableDistribution buckets) {
        if (buckets.getKind() == TableDistribution.Kind.RANGE
                || buckets.getBucketKeys().size() != 1
                || buckets.getBucketCount().isEmpty()) {
            throw new ValidationException(
                    "Invalid DISTRIBUTED clause of table %s: Iceberg hashes one column into a fixed number of buckets. Write DISTRIBUTED BY (column) INTO n BUCKETS."
                            .formatted(table));
        }
        String term = "bucket(%d, %s)"
                .formatted(
                        buckets.getBucketCount().orElseThrow(),
                        EncodingUtils.escapeIdentifier(buckets.getBucketKeys().get(0)));
        options.set(
                LakeOptions.PARTITIONING,
                options.getOptional(LakeOptions.PARTITIONING)
                        .map(others -> others + ", " + term)
                        .orElse(term));
    }
}

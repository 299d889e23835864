package io.flinklake.table.options;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.source.lookup.LookupOptions;

/** All options of a lake table that have a fixed name: our own, the catalog options, and Flink's lookup options. */
public final class SupportedOptions {
    public static final Set<ConfigOption<?>> ALL = Stream.<ConfigOption<?>>concat(
                    CatalogOptions.ALL.stream(),
                    Stream.of(
                            LakeOptions.PATH,
                            LakeOptions.BRANCH,
                            LakeOptions.SORT_BY,
                            LakeOptions.PARTITIONING,
                            LakeOptions.FORMAT_VERSION,
                            LakeOptions.APPEND_ONLY,
                            LakeOptions.MERGE_ENGINE,
                            LakeOptions.SEQUENCE_FIELD,
                            LakeOptions.SEQUENCE_DELETE_RETENTION,
                            LakeOptions.IGNORE_DELETE,
                            LakeOptions.WATERLINE_LATENESS,
                            LakeOptions.WATERLINE_ENFORCE,
                            LakeOptions.WATERLINE_ON_LATE,
                            LakeOptions.WATERLINE_LATE_TABLE,
                            LakeOptions.WATERLINE_MAX_AHEAD,
                            LakeOptions.EXPIRE_AFTER,
                            LakeOptions.EXPIRE_COLUMN,
                            LakeOptions.EXPIRE_KEY_RETENTION,
                            LakeOptions.SCAN_EXPIRED_ROWS,
                            LakeOptions.SCAN_FROZEN_CHANGES,
                            LakeOptions.SCAN_SNAPSHOT_ID,
                            LakeOptions.SCAN_TIMESTAMP,
                            LakeOptions.SCAN_TAG,
                            LakeOptions.SCAN_STARTUP_MODE,
                            LakeOptions.SCAN_DISCOVERY_INTERVAL,
                            LakeOptions.SCAN_UNFINISHED_FILE_TIMEOUT,
                            LakeOptions.SCAN_CONSUMER_ID,
                            LakeOptions.SCAN_AS_OF,
                            LakeOptions.SCAN_INDEX,
                            LakeOptions.SCAN_PRUNING,
                            LakeOptions.PARQUET_UTC_TIMEZONE,
                            LakeOptions.SCAN_PARALLELISM,
                            LakeOptions.KEY_CACHE_SIZE,
                            LakeOptions.LOOKUP_ASYNC,
                            LakeOptions.SINK_COMPACTION,
                            LakeOptions.SINK_EXPIRE_ENABLED,
                            LakeOptions.SINK_EXPIRE_OLDER_THAN,
                            LakeOptions.SINK_EXPIRE_RETAIN_MAX,
                            LakeOptions.SINK_EXPIRE_RETAIN_LAST,
                            LakeOptions.SINK_PARALLELISM,
                            LookupOptions.CACHE_TYPE,
                            LookupOptions.MAX_RETRIES,
                            LookupOptions.PARTIAL_CACHE_EXPIRE_AFTER_ACCESS,
                            LookupOptions.PARTIAL_CACHE_EXPIRE_AFTER_WRITE,
                            LookupOptions.PARTIAL_CACHE_CACHE_MISSING_KEY,
                            LookupOptions.PARTIAL_CACHE_MAX_ROWS,
                            LookupOptions.FULL_CACHE_RELOAD_STRATEGY,
                            LookupOptions.FULL_CACHE_PERIODIC_RELOAD_INTERVAL,
                            LookupOptions.FULL_CACHE_PERIODIC_RELOAD_SCHEDULE_MODE,
                            LookupOptions.FULL_CACHE_TIMED_RELOAD_ISO_TIME,
                            LookupOptions.FULL_CACHE_TIMED_RELOAD_INTERVAL_IN_DAYS))
            .collect(Collectors.toUnmodifiableSet());

    private SupportedOptions() {}
}

package io.flinklake.table;

import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.source.lookup.FullTableInput;
import io.flinklake.source.lookup.LakeLookupFunction;
import io.flinklake.source.lookup.LookupSpec;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.TableDefinition;
import io.flinklake.value.SortableValues;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.source.InputFormatProvider;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.lookup.FullCachingLookupProvider;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.connector.source.lookup.LookupOptions;
import org.apache.flink.table.connector.source.lookup.PartialCachingLookupProvider;
import org.apache.flink.table.connector.source.lookup.cache.DefaultLookupCache;
import org.apache.flink.table.connector.source.lookup.cache.trigger.CacheReloadTrigger;
import org.apache.flink.table.connector.source.lookup.cache.trigger.PeriodicCacheReloadTrigger;
import org.apache.flink.table.connector.source.lookup.cache.trigger.TimedCacheReloadTrigger;

/** Chooses how a lookup join reads, by Flink's standard {@code lookup.*} options. */
final class LookupProviders {
    private LookupProviders() {}

    /** @param follows whether the join sees commits that are made while the job runs */
    static LookupTableSource.LookupRuntimeProvider of(
            TableDefinition table, ScanTarget target, ScanPlan scan, int[][] keyPaths, boolean follows) {
        List<Integer> keys = Arrays.stream(keyPaths).map(path -> path[0]).toList();
        for (int[] path : keyPaths) {
            if (path.length > 1
                    || path[0] >= scan.columns().size()
                    || !SortableValues.isSupported(scan.columns().get(path[0]).type())) {
                String column = path[0] < scan.columns().size()
                        ? scan.columns().get(path[0]).name()
                        : scan.metadata().get(path[0] - scan.columns().size()).key();
                throw new ValidationException(
                        "Cannot look up rows of table %s by '%s'. Join on stored columns of simple types."
                                .formatted(table.declared().name(), column));
            }
        }
        Configuration options = table.options();
        LookupSpec spec =
                new LookupSpec(target, scan, keys, follows ? options.get(LakeOptions.SCAN_DISCOVERY_INTERVAL) : null);
        LakeLookupFunction function = new LakeLookupFunction(spec, options.get(LookupOptions.MAX_RETRIES));
        return switch (options.get(LookupOptions.CACHE_TYPE)) {
            case NONE -> LookupFunctionProvider.of(function);
            case PARTIAL -> PartialCachingLookupProvider.of(function, DefaultLookupCache.fromConfig(options));
            case FULL ->
                FullCachingLookupProvider.of(InputFormatProvider.of(new FullTableInput(spec)), reloadTrigger(options));
        };
    }

    private static CacheReloadTrigger reloadTrigger(Configuration options) {
        return switch (options.get(LookupOptions.FULL_CACHE_RELOAD_STRATEGY)) {
            case PERIODIC -> PeriodicCacheReloadTrigger.fromConfig(options);
            case TIMED -> TimedCacheReloadTrigger.fromConfig(options);
        };
    }
}

package io.flinklake.table;

import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.source.lookup.AsyncLakeLookupFunction;
import io.flinklake.source.lookup.FullTableInput;
import io.flinklake.source.lookup.LakeLookupFunction;
import io.flinklake.source.lookup.LookupSetup;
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
import org.apache.flink.table.connector.source.lookup.AsyncLookupFunctionProvider;
import org.apache.flink.table.connector.source.lookup.FullCachingLookupProvider;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.connector.source.lookup.LookupOptions;
import org.apache.flink.table.connector.source.lookup.PartialCachingAsyncLookupProvider;
import org.apache.flink.table.connector.source.lookup.PartialCachingLookupProvider;
import org.apache.flink.table.connector.source.lookup.cache.DefaultLookupCache;
import org.apache.flink.table.connector.source.lookup.cache.LookupCache;
import org.apache.flink.table.connector.source.lookup.cache.trigger.CacheReloadTrigger;
import org.apache.flink.table.connector.source.lookup.cache.trigger.PeriodicCacheReloadTrigger;
import org.apache.flink.table.connector.source.lookup.cache.trigger.TimedCacheReloadTrigger;
import org.apache.flink.table.functions.AsyncLookupFunction;
import org.apache.flink.table.functions.LookupFunction;

/** Chooses how a lookup join reads, by Flink's standard {@code lookup.*} options. */
final class LookupProviders {
    private LookupProviders() {}

    /** @param follows whether the join sees commits that are made while the job runs */
    static LookupTableSource.LookupRuntimeProvider of(
            TableDefinition table,
            ScanTarget target,
            ScanPlan scan,
            LookupTableSource.LookupContext context,
            boolean follows) {
        int[][] keyPaths = context.getKeys();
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
        LookupSpec spec = new LookupSpec(
                target,
                scan,
                keys,
                follows ? options.get(LakeOptions.SCAN_DISCOVERY_INTERVAL) : null,
                options.get(LakeOptions.KEY_CACHE_SIZE).getBytes());
        LookupSetup setup =
                new LookupSetup(spec, context.preferCustomShuffle(), options.get(LookupOptions.MAX_RETRIES));
        boolean async = options.get(LakeOptions.LOOKUP_ASYNC);
        return switch (options.get(LookupOptions.CACHE_TYPE)) {
            case NONE -> async ? new BothFunctions(setup) : LookupFunctionProvider.of(new LakeLookupFunction(setup));
            case PARTIAL ->
                async
                        ? new BothCachingFunctions(setup, DefaultLookupCache.fromConfig(options))
                        : PartialCachingLookupProvider.of(
                                new LakeLookupFunction(setup), DefaultLookupCache.fromConfig(options));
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

    /** Flink prefers the asynchronous function, but needs the other one if it keeps the results in state. */
    private static class BothFunctions implements LookupFunctionProvider, AsyncLookupFunctionProvider {
        private final LookupSetup setup;

        BothFunctions(LookupSetup setup) {
            this.setup = setup;
        }

        @Override
        public LookupFunction createLookupFunction() {
            return new LakeLookupFunction(setup);
        }

        @Override
        public AsyncLookupFunction createAsyncLookupFunction() {
            return new AsyncLakeLookupFunction(setup);
        }
    }

    private static final class BothCachingFunctions extends BothFunctions
            implements PartialCachingLookupProvider, PartialCachingAsyncLookupProvider {
        private final LookupCache cache;

        BothCachingFunctions(LookupSetup setup, LookupCache cache) {
            super(setup);
            this.cache = cache;
        }

        @Override
        public LookupCache getCache() {
            return cache;
        }
    }
}

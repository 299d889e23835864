package io.flinklake.io.store;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;

/**
 * Runs requests on object stores with a {@link Grant}. If the grant can be renewed, that happens when half of its
 * lifetime has passed, and when a store denies a request.
 */
public final class StoreAccess {
    private static final Logger LOG = LoggerFactory.getLogger(StoreAccess.class);
    private static final long LEAST_MILLIS_BETWEEN_RENEWALS = 1000;

    /** Clients are cached because they are slow to build. An evicted one closes itself once nothing uses it. */
    private static final Cache<List<Object>, ObjectStore> STORES = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(256)
            .expireAfterAccess(Duration.ofHours(1))
            .build();

    /** A grant, with the times in epoch milliseconds at which it was last asked for and is to be renewed. */
    private record Held(Grant grant, long askedAt, long renewAt) {
        static Held of(Grant grant) {
            long now = System.currentTimeMillis();
            OptionalLong expiry = grant.expiry();
            return new Held(
                    grant,
                    now,
                    expiry.isEmpty()
                            ? Long.MAX_VALUE
                            : now + Math.max(LEAST_MILLIS_BETWEEN_RENEWALS, (expiry.getAsLong() - now) / 2));
        }
    }

    private final Object identity;
    private final @Nullable Supplier<Grant> renewal;
    private volatile Held held;

    public StoreAccess(Grant grant) {
        this(grant, grant, null);
    }

    /** @param identity equal only for accesses that see the same files, and so may share cached ones */
    public StoreAccess(Grant grant, Object identity, @Nullable Supplier<Grant> renewal) {
        this.held = Held.of(grant);
        this.identity = identity;
        this.renewal = renewal;
    }

    public Grant grant() {
        return held.grant();
    }

    /** The kind of store that has a location, or null if Flink's file systems serve it. */
    public @Nullable StoreKind kindOf(String location) {
        return StoreKind.of(location, grant().optionsFor(location));
    }

    /** Runs a request, and names the file in any failure. The clients themselves retry transient errors. */
    public <T extends @Nullable Object> T call(String verb, String location, Function<ObjectStore, T> request) {
        Held first = held;
        return attempt(
                verb, location, request, System.currentTimeMillis() >= first.renewAt() ? renewed(first) : first, true);
    }

    public void run(String verb, String location, Consumer<ObjectStore> request) {
        call(verb, location, store -> {
            request.accept(store);
            return true;
        });
    }

    Object identity() {
        return identity;
    }

    boolean isRenewable() {
        return renewal != null
                && (!grant().credentials().isEmpty()
                        || grant().options().keySet().stream()
                                .anyMatch(name ->
                                        name.matches("s3\\.session-token|gcs\\.oauth2\\.token|adls\\.sas-token\\..*")));
    }

    private <T extends @Nullable Object> T attempt(
            String verb, String location, Function<ObjectStore, T> request, Held with, boolean mayRenew) {
        Map<String, String> options = with.grant().optionsFor(location);
        StoreKind kind = requireNonNull(StoreKind.of(location, options));
        if (kind == StoreKind.S3 && !verb.equals("delete") && (location.contains("#") || location.contains("?"))) {
            throw new ValidationException(
                    "Cannot %s %s: Iceberg's S3 client cuts a name off at '#' or '?'. Use a name without them."
                            .formatted(verb, location));
        }
        ObjectStore store = STORES.get(List.of(kind, options), any -> kind.open(options));
        try {
            return request.apply(store);
        } catch (NoSuchKeyException | NotFoundException e) {
            throw new NotFoundException("Cannot %s %s: it is missing", verb, location);
        } catch (AlreadyExistsException | RangedFile.BodyFailure e) {
            throw e;
        } catch (RuntimeException e) {
            Held next = mayRenew && store.isDenial(e) ? renewed(with) : with;
            if (next.grant().equals(with.grant())) {
                throw store.explained(verb, location, e);
            }
            return attempt(verb, location, request, next, false);
        }
    }

    /** Keeps the old grant if the catalog cannot be reached, as it may still be valid. */
    private synchronized Held renewed(Held old) {
        long now = System.currentTimeMillis();
        if (renewal != null && held.equals(old) && now - old.askedAt() >= LEAST_MILLIS_BETWEEN_RENEWALS) {
            try {
                held = Held.of(renewal.get());
            } catch (RuntimeException e) {
                LOG.warn("Cannot renew the credentials that the catalog has vended", e);
                long failedAt = System.currentTimeMillis();
                held = new Held(
                        old.grant(), failedAt, Math.max(old.renewAt(), failedAt + 10 * LEAST_MILLIS_BETWEEN_RENEWALS));
            }
        }
        return held;
    }
}

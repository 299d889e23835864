package io.flinklake.metastore;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.LoadTableResponse;

/**
 * Refreshes a REST catalog's tables with conditional requests. Iceberg's client fetches the whole metadata on every
 * refresh, which a stream would do once a second. A server that sends no ETag still answers in full.
 */
final class ConditionalLoads {
    private record Tagged(String etag, LoadTableResponse response) {}

    private final Cache<List<Object>, Tagged> loaded = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(64)
            .softValues()
            .build();

    /** Whether a call of a {@link RESTClient} is the one with which Iceberg refreshes a table. */
    static boolean isRefresh(Method method, Object[] arguments) {
        return method.getName().equals("get")
                && arguments.length == 5
                && arguments[2] == LoadTableResponse.class
                && arguments[3] instanceof Supplier;
    }

    /** Makes a call for which {@link #isRefresh} holds. */
    @SuppressWarnings("unchecked") // The arguments are those of RESTClient.get.
    LoadTableResponse refresh(RESTClient client, Object[] arguments) {
        List<Object> key = List.of(arguments[0], arguments[1]);
        Tagged known = loaded.getIfPresent(key);
        Map<String, String> headers = new HashMap<>(((Supplier<Map<String, String>>) arguments[3]).get());
        if (known != null) {
            headers.put("If-None-Match", known.etag());
        }
        Map<String, String> replied = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        LoadTableResponse response = client.get(
                (String) arguments[0],
                (Map<String, String>) arguments[1],
                LoadTableResponse.class,
                headers,
                (Consumer<ErrorResponse>) arguments[4],
                replied::putAll);
        if (response == null) {
            return requireNonNull(known).response();
        }
        String etag = replied.get("ETag");
        if (etag != null) {
            loaded.put(key, new Tagged(etag, response));
        }
        return response;
    }
}

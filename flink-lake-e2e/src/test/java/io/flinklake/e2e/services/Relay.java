package io.flinklake.e2e.services;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.flink.util.ExceptionUtils;

/** An HTTP server on loopback that passes requests on to another, through a filter that may change or answer them. */
public final class Relay implements AutoCloseable {
    private static final Set<String> PER_CONNECTION =
            Set.of("host", "connection", "expect", "content-length", "transfer-encoding", "upgrade");

    static {
        // Otherwise each reply waits 40 ms for an acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    public record Call(String method, String target, Map<String, List<String>> headers, byte[] body) {
        public String header(String name) {
            return headers.getOrDefault(name, List.of("")).get(0);
        }

        public String text() {
            return new String(body, StandardCharsets.UTF_8);
        }

        public Call with(String otherBody) {
            return new Call(method, target, headers, otherBody.getBytes(StandardCharsets.UTF_8));
        }
    }

    public record Reply(int status, Map<String, List<String>> headers, byte[] body) {
        public static Reply of(int status, String body) {
            return new Reply(status, Map.of(), body.getBytes(StandardCharsets.UTF_8));
        }

        public String text() {
            return new String(body, StandardCharsets.UTF_8);
        }
    }

    public interface Filter {
        Reply answer(Call call) throws Exception;
    }

    public volatile Filter filter = this::forward;

    private final HttpClient client = HttpClient.newBuilder()
            .proxy(HttpClient.Builder.NO_PROXY)
            .version(HttpClient.Version.HTTP_1_1)
            .build();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    private final int targetPort;

    public Relay(int targetPort) throws IOException {
        this.targetPort = targetPort;
        server.createContext("/", this::serve);
        server.setExecutor(threads);
        server.start();
    }

    public String uri() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    public Reply forward(Call call) throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + targetPort + call.target))
                .method(call.method, HttpRequest.BodyPublishers.ofByteArray(call.body));
        call.headers.forEach((name, values) -> {
            if (!PER_CONNECTION.contains(name.toLowerCase(Locale.ROOT))) {
                values.forEach(value -> request.header(name, value));
            }
        });
        HttpResponse<byte[]> response = client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
        return new Reply(response.statusCode(), response.headers().map(), response.body());
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            headers.putAll(exchange.getRequestHeaders());
            Reply reply;
            try {
                reply = filter.answer(new Call(
                        exchange.getRequestMethod(),
                        exchange.getRequestURI().toString(),
                        headers,
                        exchange.getRequestBody().readAllBytes()));
            } catch (Exception e) {
                reply = Reply.of(418, ExceptionUtils.stringifyException(e));
            }
            boolean isHead = exchange.getRequestMethod().equals("HEAD");
            reply.headers.forEach((name, values) -> {
                if (!PER_CONNECTION.contains(name) || (isHead && name.equals("content-length"))) {
                    exchange.getResponseHeaders().put(name, values);
                }
            });
            exchange.sendResponseHeaders(reply.status, isHead || reply.body.length == 0 ? -1 : reply.body.length);
            if (!isHead) {
                exchange.getResponseBody().write(reply.body);
            }
        }
    }
}

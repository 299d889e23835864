package io.flinklake.e2e.services;

import io.flinklake.e2e.services.Relay.Call;
import io.flinklake.e2e.services.Relay.Reply;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The part of Google Cloud Storage's JSON API that Iceberg's client uses, in memory. Each upload must be one chunk. */
final class GoogleStorage implements Relay.Filter {
    private static final String OBJECTS = "/storage/v1/b/lake/o";

    final Map<String, byte[]> objects = new ConcurrentSkipListMap<>();
    final List<String> ranges = new CopyOnWriteArrayList<>();

    @Override
    public Reply answer(Call call) throws IOException {
        URI uri = URI.create(call.target());
        Map<String, String> query = Stream.ofNullable(uri.getRawQuery())
                .flatMap(all -> Stream.of(all.split("&")))
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(
                        pair -> pair[0], pair -> URLDecoder.decode(pair[pair.length - 1], StandardCharsets.UTF_8)));
        if (!call.header("Authorization").equals("Bearer good-token")) {
            return Reply.of(401, "{\"error\": {\"code\": 401, \"message\": \"Invalid Credentials\"}}");
        } else if (call.method().equals("POST")) {
            return new Reply(
                    200,
                    Map.of("Location", List.of("http://" + call.header("Host") + call.target() + "&upload_id=1")),
                    new byte[0]);
        } else if (call.method().equals("PUT")) {
            objects.put(query.get("name"), call.body());
            return json(describe(query.get("name")));
        } else if (uri.getPath().equals(OBJECTS)) {
            return json(objects.keySet().stream()
                    .filter(name -> name.startsWith(query.get("prefix")))
                    .map(this::describe)
                    .collect(Collectors.joining(",", "{\"items\": [", "]}")));
        }
        String name = uri.getPath().substring(uri.getPath().indexOf(OBJECTS) + OBJECTS.length() + 1);
        byte[] content = call.method().equals("DELETE") ? objects.remove(name) : objects.get(name);
        if (content == null) {
            return Reply.of(404, "");
        }
        if (!"media".equals(query.get("alt"))) {
            return call.method().equals("DELETE") ? Reply.of(204, "") : json(describe(name));
        }
        ranges.add(name + " " + call.header("Range"));
        Matcher range = Pattern.compile("bytes=(\\d+)-(\\d*)").matcher(call.header("Range"));
        int start = range.matches() ? Integer.parseInt(range.group(1)) : 0;
        int end = range.matches() && !range.group(2).isEmpty() ? Integer.parseInt(range.group(2)) + 1 : content.length;
        return new Reply(200, Map.of(), Arrays.copyOfRange(content, start, Math.min(end, content.length)));
    }

    private String describe(String name) {
        return "{\"bucket\": \"lake\", \"name\": \"%s\", \"size\": \"%s\", \"generation\": \"1\", \"timeCreated\": \"2020-01-01T00:00:00Z\"}"
                .formatted(name, objects.get(name).length);
    }

    private static Reply json(String body) {
        return new Reply(
                200, Map.of("Content-Type", List.of("application/json")), body.getBytes(StandardCharsets.UTF_8));
    }
}

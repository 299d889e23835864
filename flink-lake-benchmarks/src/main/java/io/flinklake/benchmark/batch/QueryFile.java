package io.flinklake.benchmark.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.flinklake.benchmark.Case;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Reads a suite's queries from a resource, in which a line such as {@code -- name: q1} starts each one. */
final class QueryFile {
    private QueryFile() {}

    /** @param parameters the value of each {@code ${name}} in the queries */
    static List<Case> read(String resource, Map<String, String> parameters) {
        try (InputStream in = requireNonNull(QueryFile.class.getResourceAsStream(resource))) {
            String text = new String(in.readAllBytes(), UTF_8);
            for (Map.Entry<String, String> parameter : parameters.entrySet()) {
                text = text.replace("${" + parameter.getKey() + "}", parameter.getValue());
            }
            return Arrays.stream(text.split("(?m)^-- name: ", -1))
                    .skip(1)
                    .map(section -> section.split("\n", 2))
                    .<Case>map(parts -> new Case.Query(parts[0], parts[1].strip()))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

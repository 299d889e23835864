package io.flinklake.benchmark.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.flinklake.benchmark.Case;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;

/** Reads a suite's queries from a resource, in which a line such as {@code -- name: q1} starts each one. */
final class QueryFile {
    private QueryFile() {}

    static List<Case> read(String resource) {
        try (InputStream in = requireNonNull(QueryFile.class.getResourceAsStream(resource))) {
            return Arrays.stream(new String(in.readAllBytes(), UTF_8).split("(?m)^-- name: ", -1))
                    .skip(1)
                    .map(section -> section.split("\n", 2))
                    .<Case>map(parts -> new Case.Query(parts[0], parts[1].strip()))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

package io.flinklake.parquet;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.parquet.example.data.Group;

/** A column of random type and nesting, which writes random values and returns what a reader should see. */
final class RandomColumn {
    private enum Shape {
        PRIMITIVE,
        STRUCT,
        LIST,
        MAP
    }

    /** A primitive field that no list or map encloses, and so can be filtered. */
    record Flat(List<Integer> path, RandomColumn column) {}

    final Primitive primitive;
    private final Random random;
    private final Shape shape;
    private final boolean optional;
    private final double nullShare;
    private final int pattern;
    private final List<RandomColumn> children = new ArrayList<>();

    RandomColumn(Random random, int depth) {
        this(random, depth, random.nextInt(4) > 0);
    }

    private RandomColumn(Random random, int depth, boolean optional) {
        this.random = random;
        this.optional = optional;
        shape = depth == 0 || random.nextBoolean() ? Shape.PRIMITIVE : Shape.values()[1 + random.nextInt(3)];
        primitive = Primitive.ALL.get(random.nextInt(Primitive.ALL.size()));
        nullShare = optional ? new double[] {0, 0.01, 0.3, 0.95, -1}[random.nextInt(5)] : 0;
        pattern = random.nextInt(5);
        if (shape == Shape.MAP) {
            children.add(new RandomColumn(random, 0, false));
        }
        for (int left = shape == Shape.PRIMITIVE ? 0 : shape == Shape.STRUCT ? 1 + random.nextInt(3) : 1;
                left > 0;
                left--) {
            children.add(new RandomColumn(random, depth - 1));
        }
    }

    String stored(String name) {
        return (optional ? "optional " : "required ")
                + switch (shape) {
                    case PRIMITIVE -> primitive.stored().formatted(name) + ";";
                    case STRUCT ->
                        "group " + name + " { " + join(" ", i -> children.get(i).stored("f" + i)) + " }";
                    case LIST ->
                        "group " + name + " (LIST) { repeated group list { "
                                + children.get(0).stored("element") + " } }";
                    case MAP ->
                        "group " + name + " (MAP) { repeated group key_value { "
                                + join(" ", i -> children.get(i).stored(i == 0 ? "key" : "value")) + " } }";
                };
    }

    String declared() {
        return switch (shape) {
            case PRIMITIVE -> primitive.declared();
            case STRUCT ->
                "ROW<" + join(", ", i -> "f" + i + " " + children.get(i).declared()) + ">";
            case LIST -> "ARRAY<" + children.get(0).declared() + ">";
            case MAP -> "MAP<" + join(", ", i -> children.get(i).declared()) + ">";
        };
    }

    Stream<Flat> flatFields(List<Integer> path) {
        if (shape == Shape.PRIMITIVE) {
            return Stream.of(new Flat(path, this));
        }
        return IntStream.range(0, shape == Shape.STRUCT ? children.size() : 0)
                .boxed()
                .flatMap(i -> children.get(i)
                        .flatFields(Stream.concat(path.stream(), Stream.of(i)).toList()));
    }

    /** Sorted, clustered, of few values, of many, or of few and then many, which overflows a dictionary midway. */
    int number(int row) {
        return switch (pattern) {
            case 0 -> row / 3 - 200;
            case 1 -> 100 - row / 90 * 7 + random.nextInt(3);
            case 2 -> random.nextInt(7) * 10 - 31;
            case 3 -> random.nextInt(2000) - 1000;
            default -> row < 300 ? random.nextInt(3) : random.nextInt(2000) - 1000;
        };
    }

    Object write(Group parent, int field, int row) {
        if (nullShare < 0 ? row / 130 % 3 == 1 : random.nextDouble() < nullShare) {
            return null;
        }
        if (shape == Shape.PRIMITIVE) {
            int number = number(row);
            primitive.writer().add(parent, field, number);
            return primitive.value().apply(number);
        }
        Group group = parent.addGroup(field);
        if (shape == Shape.STRUCT) {
            return writeChildren(group, row);
        }
        List<Object> entries = new ArrayList<>();
        for (int left = random.nextInt(60) == 0 ? 9 : random.nextInt(3); left > 0; left--) {
            List<Object> entry = writeChildren(group.addGroup(0), row);
            entries.add(shape == Shape.MAP ? entry : entry.get(0));
        }
        return entries;
    }

    private List<Object> writeChildren(Group group, int row) {
        return IntStream.range(0, children.size())
                .mapToObj(i -> children.get(i).write(group, i, row))
                .toList();
    }

    private String join(String separator, IntFunction<String> part) {
        return IntStream.range(0, children.size()).mapToObj(part).collect(Collectors.joining(separator));
    }
}

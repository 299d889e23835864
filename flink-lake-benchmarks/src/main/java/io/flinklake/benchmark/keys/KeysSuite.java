package io.flinklake.benchmark.keys;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Fork;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.SavedFolder;
import io.flinklake.benchmark.Suite;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.util.FileUtils;

/** Upserts and lookup joins by primary key, for several kinds of keys, sizes, partitionings and parallelisms. */
public final class KeysSuite implements Suite {
    private static final String HEAP = "1g";
    private static final String LOADED = "_loaded";

    @Override
    public String name() {
        return "keys";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(
                Contender.LAKE_KEYED,
                Contender.PAIMON_KEYED_VECTORS,
                Contender.PAIMON_DYNAMIC_VECTORS,
                Contender.ICEBERG_CONVERTING,
                Contender.PAIMON_KEYED,
                Contender.PAIMON_DYNAMIC);
    }

    @Override
    public List<String> caseNames() {
        return Scenario.ALL.stream().map(Scenario::name).toList();
    }

    /** All cases would take hours. These each differ from the first in one respect. */
    @Override
    public List<String> defaultFlags() {
        return List.of(
                "--rows",
                "5000000",
                "--run-limit-ms",
                "30000",
                "--cases",
                "uuid,uuid-parallel,uuid-100-partitions,uuid-1000-partitions,random-integers,sorted-integers,uuid-large");
    }

    @Override
    public String run(Options options) throws Exception {
        KeysReport report = new KeysReport(options.rows(), options.runLimit());
        for (Scenario scenario : Scenario.ALL) {
            for (Contender contender : contenders()) {
                if (options.cases().contains(scenario.name())
                        && options.contenders().contains(contender)) {
                    Map<Figure, Double> figures = measure(scenario, contender, options);
                    System.err.printf("%s, %s: %s%n", scenario.name(), contender.id(), figures);
                    report.add(scenario, contender, figures);
                }
            }
        }
        return report.toMarkdown();
    }

    private static Map<Figure, Double> measure(Scenario scenario, Contender contender, Options options)
            throws Exception {
        Path folder =
                options.work().resolve("keys-rows-%d/%s/%s".formatted(options.rows(), scenario.name(), contender.id()));
        provide(new KeyedTable(contender, folder, scenario.data(options.rows()), scenario.parallelism()), options);
        String output = Fork.of(HEAP, KeyedRun.class)
                .attempt(List.of(
                        contender.name(),
                        scenario.name(),
                        String.valueOf(options.rows()),
                        folder.toString(),
                        options.runLimit().toString()))
                .output();
        FileUtils.deleteDirectory(folder.toFile());
        if (output.contains(KeyedRun.WRONG)) {
            throw new IllegalStateException(output);
        }
        output.lines().filter(line -> line.contains("OutOfMemoryError")).forEach(System.err::println);
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        for (Figure figure : Figure.values()) {
            output.lines()
                    .filter(line -> line.startsWith(figure + " "))
                    .forEach(line -> figures.put(figure, Double.valueOf(line.substring(line.indexOf(' ')))));
        }
        return figures;
    }

    private static void provide(KeyedTable table, Options options) throws Exception {
        SavedFolder saved = new SavedFolder(table.folder());
        if (options.reuse() && saved.holds(LOADED)) {
            saved.restore();
            return;
        }
        MiniCluster cluster = KeyedRun.start();
        try (cluster) {
            table.load();
        }
        if (options.reuse()) {
            Files.createFile(table.folder().resolve(LOADED));
            saved.save();
        }
        Jobs.settle();
    }
}

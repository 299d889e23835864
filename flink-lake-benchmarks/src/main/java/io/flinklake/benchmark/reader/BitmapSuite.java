package io.flinklake.benchmark.reader;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Fork;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Suite;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.FileUtils;

/** The reader alone under selection bitmaps, measured by JMH. */
public final class BitmapSuite implements Suite {
    @Override
    public String name() {
        return "bitmap";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.LAKE);
    }

    @Override
    public List<String> caseNames() {
        return List.of("1-run-of-1", "1-run-of-100", "1-run-of-10000", "5-runs-of-1", "5-runs-of-100", "100-runs-of-1");
    }

    @Override
    public List<String> defaultFlags() {
        return List.of("--runs", "3");
    }

    @Override
    public String run(Options options) throws Exception {
        Path folder = options.work().resolve(name());
        if (!options.reuse()) {
            FileUtils.deleteDirectory(folder.toFile());
        }
        // The unshaded connector comes first, with the dependencies that the launcher has listed for it.
        Path classes = Path.of(BitmapSuite.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        Path target = classes.resolve("../../../flink-connector-lake/target").normalize();
        String classPath = String.join(
                File.pathSeparator,
                target.resolve("classes").toString(),
                Files.readString(target.resolve("benchmark.classpath")),
                System.getProperty("java.class.path"));
        List<String> arguments = new ArrayList<>(List.of(
                folder.toString(),
                String.valueOf(options.runs()),
                String.valueOf(options.rows()),
                String.valueOf(options.wideRows())));
        caseNames().stream().filter(options.cases()::contains).forEach(arguments::add);
        return new Fork("4g", classPath, "io.flinklake.benchmark.reader.BitmapReport").run(arguments);
    }
}

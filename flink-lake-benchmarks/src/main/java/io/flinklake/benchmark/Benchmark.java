package io.flinklake.benchmark;

import io.flinklake.benchmark.batch.ChangeSuite;
import io.flinklake.benchmark.batch.FlightsSuite;
import io.flinklake.benchmark.batch.InsertSuite;
import io.flinklake.benchmark.batch.S3Suite;
import io.flinklake.benchmark.batch.ScaleSuite;
import io.flinklake.benchmark.batch.ScanSuite;
import io.flinklake.benchmark.batch.TpchSuite;
import io.flinklake.benchmark.index.IndexSuite;
import io.flinklake.benchmark.keys.KeysSuite;
import io.flinklake.benchmark.merge.MergeSuite;
import io.flinklake.benchmark.reader.BitmapSuite;
import io.flinklake.benchmark.retention.RetentionSuite;
import io.flinklake.benchmark.retention.ShapesSuite;
import io.flinklake.benchmark.stream.StreamSuite;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import picocli.CommandLine.ParameterException;

/** The benchmark command. Markdown goes to standard output and progress to standard error. */
public final class Benchmark {
    private static final List<Suite> SUITES = List.of(
            new ScanSuite(),
            new FlightsSuite(),
            new TpchSuite(),
            new InsertSuite(),
            new ChangeSuite(),
            new StreamSuite(),
            new KeysSuite(),
            new MergeSuite(),
            new IndexSuite(),
            new RetentionSuite(),
            new ShapesSuite(),
            new S3Suite(),
            new BitmapSuite(),
            new ScaleSuite());

    private Benchmark() {}

    public static void main(String[] arguments) {
        // Numbers are formatted into SQL and into the report.
        Locale.setDefault(Locale.ROOT);
        if (List.of(arguments).contains("--help")) {
            System.out.print(Options.usage(SUITES));
            return;
        }
        Options options;
        try {
            options = Options.parse(List.of(arguments), SUITES);
        } catch (ParameterException | IllegalArgumentException e) {
            System.err.println(e.getMessage() + ". --help lists the flags.");
            System.exit(2);
            return;
        }
        int status = 0;
        try {
            Publication page = options.publish();
            for (Suite suite : page == null ? List.<Suite>of() : options.suites()) {
                Objects.requireNonNull(page).check(suite.name());
            }
            for (Suite suite : options.suites()) {
                report(suite.name(), suite.run(Options.parseFor(suite, List.of(arguments), SUITES)), options);
            }
            report("conditions", Report.conditions(options), options);
        } catch (Exception e) {
            e.printStackTrace(System.err);
            status = 1;
        }
        // Some peers leave threads behind.
        System.exit(status);
    }

    private static void report(String name, String markdown, Options options) throws IOException {
        System.out.println(markdown);
        Publication page = options.publish();
        if (page != null) {
            page.put(name, markdown, options);
        }
    }
}

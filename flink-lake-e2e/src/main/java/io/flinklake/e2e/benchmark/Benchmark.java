package io.flinklake.e2e.benchmark;

import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** The benchmark command. Markdown goes to standard output and progress to standard error. */
public final class Benchmark {
    private static final List<Suite> SUITES = List.of(new ScanSuite(), new ChangeSuite());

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
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + ". --help lists the flags.");
            System.exit(2);
            return;
        }
        int status = 0;
        try (MiniCluster cluster = EmbeddedCluster.start(options.parallelism(), "1g")) {
            DirectSubmission.to(cluster);
            for (Suite suite : options.suites()) {
                run(suite, options);
            }
            System.out.print(Report.conditions(options));
        } catch (Exception e) {
            e.printStackTrace(System.err);
            status = 1;
        }
        // Some peers leave threads behind.
        System.exit(status);
    }

    private static void run(Suite suite, Options options) throws Exception {
        try (Workspace workspace = Workspace.open(suite, options)) {
            List<Timings> timings = new ArrayList<>();
            for (Case work : options.casesOf(suite)) {
                timings.add(Timings.measure(work, workspace.engines(), workspace.reference(), options));
            }
            System.out.println(Report.suite(suite, options, timings, workspace.layouts()));
        }
    }
}

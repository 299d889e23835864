package io.flinklake.e2e.install;

import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.runtime.ObjectMethods;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.management.ObjectName;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.util.InstantiationUtil;

/**
 * Runs jobs that each bring the jar, on a cluster that lacks it, and prints how many class loaders still hold a copy of
 * it. Its arguments are the jar, the number of jobs, and the options of each catalog to use in turn.
 */
final class ShippedJarJobs {
    /** The client's copy, and that of the first REST job, which the JVM keeps in the stack trace of a linkage error. */
    static final int LASTING_COPIES = 2;

    private ShippedJarJobs() {}

    public static void main(String[] arguments) throws Throwable {
        URL jar = Path.of(arguments[0]).toUri().toURL();
        List<String> catalogs = List.of(arguments).subList(2, arguments.length);
        // A task manager keeps a job's class loader for as long as it keeps the job's slots.
        MiniCluster cluster =
                EmbeddedCluster.start(2, "128m", Configuration.fromMap(Map.of("slot.idle.timeout", "1 s")));
        DirectSubmission.to(cluster);
        // The client has one copy of the jar for all jobs, as a session of the SQL gateway has.
        ClassLoader client = new URLClassLoader(new URL[] {jar}, ShippedJarJobs.class.getClassLoader());
        Thread.currentThread().setContextClassLoader(client);
        long most = 0;
        for (int job = 0; job < Integer.parseInt(arguments[1]); job++) {
            most = Math.max(most, run(cluster, jar, client, catalogs.get(job % catalogs.size()), job));
        }
        Deadline deadline = Deadline.fromNow(Duration.ofSeconds(45));
        while (copies() > LASTING_COPIES && deadline.hasTimeLeft()) {
            Thread.sleep(500);
            System.gc();
            flushCachesOfTheJdk();
        }
        System.out.println("copies while a job ran: " + most);
        System.out.println("copies at the end: " + copies());
        Reference.reachabilityFence(client);
        System.exit(0);
    }

    /** Streams a row from one table into another, and returns the number of copies just before the job ends. */
    private static long run(MiniCluster cluster, URL jar, ClassLoader client, String catalog, int number)
            throws Exception {
        Configuration settings = Configuration.fromMap(Map.of(
                "pipeline.jars", jar.toString(),
                "parallelism.default", "1",
                "restart-strategy.type", "none",
                "execution.checkpointing.interval", "100 ms"));
        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.newInstance()
                .withClassLoader(client)
                .withConfiguration(settings)
                .build());
        tables.executeSql("CREATE CATALOG c WITH ('type' = 'lake', %s)".formatted(catalog));
        tables.executeSql("CREATE DATABASE IF NOT EXISTS c.db");
        tables.executeSql(
                "CREATE TABLE c.db.t%s (id INT PRIMARY KEY NOT ENFORCED) WITH ('scan.discovery-interval' = '20 ms')"
                        .formatted(number));
        // The job feeds itself, so it plans scans, reads, looks keys up and commits.
        JobClient job = tables.executeSql(
                        "INSERT INTO c.db.t%s SELECT MOD(id + 1, 3) FROM (SELECT * FROM c.db.t%<s UNION ALL VALUES (0))"
                                .formatted(number))
                .getJobClient()
                .orElseThrow();
        while (checkpoints(cluster, job) < 12) {
            if (job.getJobStatus().get().isTerminalState()) {
                job.getJobExecutionResult().get();
            }
            Thread.sleep(50);
        }
        long copies = copies();
        job.cancel().get();
        cluster.requestJobResult(job.getJobID()).get();
        return copies;
    }

    private static long checkpoints(MiniCluster cluster, JobClient job) throws Exception {
        var statistics = cluster.getExecutionGraph(job.getJobID()).get().getCheckpointStatsSnapshot();
        return statistics == null ? 0 : statistics.getCounts().getNumberOfCompletedCheckpoints();
    }

    /** The JDK keeps the classes that it last serialized, and those for which it last linked a record's methods. */
    private static void flushCachesOfTheJdk() throws Throwable {
        record Placeholder(Duration field) implements Serializable {}
        InstantiationUtil.clone(new Placeholder(Duration.ZERO));
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle getter = lookup.findGetter(Placeholder.class, "field", Duration.class);
        for (String method : List.of("equals", "hashCode", "toString")) {
            ObjectMethods.bootstrap(lookup, method, MethodHandle.class, Placeholder.class, "field", getter);
        }
    }

    /** Counts the class loaders that have loaded the connector. */
    private static long copies() throws Exception {
        String classes = (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "vmClassHierarchy",
                        new Object[] {new String[] {"io.flinklake.metastore.TableLocation"}},
                        new String[] {String[].class.getName()});
        return classes.lines()
                .filter(line -> line.contains("io.flinklake.metastore.TableLocation/"))
                .count();
    }
}

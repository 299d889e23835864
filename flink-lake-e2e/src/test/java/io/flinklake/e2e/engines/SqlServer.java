package io.flinklake.e2e.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/** The program in another engine's JVM. It runs a statement for each line of its input, and ends when that does. */
public final class SqlServer {
    static final String ROW = "row: ";
    static final String DONE = "done.";
    static final String FAILED = "failed.";

    private interface Session {
        List<String> run(String statement) throws Exception;
    }

    private SqlServer() {}

    public static void main(String[] arguments) throws Exception {
        PrintStream answers = System.out;
        System.setOut(System.err);
        Session session = arguments[0].equals("spark") ? spark() : IcebergOnFlink.start();
        BufferedReader statements = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String statement = statements.readLine(); statement != null; statement = statements.readLine()) {
            try {
                session.run(statement).forEach(row -> answers.println(ROW + row));
                answers.println(DONE);
            } catch (Exception e) {
                e.printStackTrace(answers);
                answers.println(FAILED);
            }
        }
        System.exit(0);
    }

    /** By reflection, as Spark is not on the class path that the tests compile against. */
    private static Session spark() throws ReflectiveOperationException {
        Object session = call(
                Class.forName("org.apache.spark.sql.SparkSession")
                        .getMethod("builder")
                        .invoke(null),
                "getOrCreate");
        return statement -> {
            Object result = session.getClass().getMethod("sql", String.class).invoke(session, statement);
            List<String> rows = new ArrayList<>();
            for (Object row : (List<?>) call(result, "collectAsList")) {
                rows.add((String)
                        row.getClass().getMethod("mkString", String.class).invoke(row, "|"));
            }
            return rows;
        };
    }

    private static Object call(Object target, String method) throws ReflectiveOperationException {
        return target.getClass().getMethod(method).invoke(target);
    }

    /** A class apart, so that Spark's JVM never loads Flink's. */
    private static final class IcebergOnFlink {
        static Session start() {
            TableEnvironment session = TableEnvironment.create(Configuration.fromMap(Map.of(
                    "parallelism.default", "1",
                    "rest.address", "127.0.0.1",
                    "rest.bind-address", "127.0.0.1",
                    "jobmanager.bind-host", "127.0.0.1",
                    "taskmanager.bind-host", "127.0.0.1")));
            return statement -> {
                session.executeSql(statement).await();
                return List.of();
            };
        }
    }
}

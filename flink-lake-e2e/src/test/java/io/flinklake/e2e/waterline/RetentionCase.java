package io.flinklake.e2e.waterline;

import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.StreamCase;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.ExplainDetail;

/** Works on lake tables whose rows may change for 100 seconds. */
abstract class RetentionCase extends StreamCase {
    static final String COLUMNS = "id BIGINT, k INT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()";
    static final String EVENTS = "(" + COLUMNS + ")";
    static final String KEYED_EVENTS = "(" + COLUMNS + ", PRIMARY KEY (id) NOT ENFORCED)";
    static final String LATENESS = "waterline.lateness=100 s";
    static final String EXTREMES = "SELECT k, MIN(v), MAX(v), COUNT(*) FROM t GROUP BY k";

    /** Adds a row for each second of 2024 from one up to another, over four keys. Needs {@link #numbers}. */
    void insert(String table, int from, int until) {
        sql.run(
                "INSERT INTO %s SELECT n, CAST(MOD(n, 4) AS INT), MOD(n * 7919, 1009), TIMESTAMPADD(SECOND, CAST(n AS INT), TIMESTAMP '2024-01-01 00:00:00') FROM numbers WHERE n >= %s AND n < %s",
                table, from, until);
    }

    static String top(int count) {
        return "SELECT k, id, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC, id) AS n FROM t) WHERE n <= "
                + count;
    }

    String plan(String query) {
        return streaming.explain(query).replaceFirst("(?s).*== Optimized Execution Plan ==\n", "");
    }

    String advice(String query) {
        return streaming
                .environment()
                .explainSql(query, ExplainDetail.PLAN_ADVICE)
                .replaceFirst("(?s).*== Lake Advice ==\n", "");
    }

    /** The sum of a metric over a job's operators and subtasks. */
    static long total(JobClient job, String metric) {
        return LakeCluster.values(job.getJobID().toString(), metric).sum();
    }
}

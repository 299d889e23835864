package io.flinklake.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LakeCluster.class)
class SqlITCase {
    @Test
    void rowsComeSortedAsTextFromTheSharedCluster() throws Exception {
        Sql sql = Sql.batch().set("pipeline.name", "sorted rows");

        assertThat(sql.rows("SELECT a, b, ARRAY[a, 7] FROM (VALUES (2, 'x'), (1, CAST(NULL AS STRING))) t(a, b)"))
                .containsExactly("1|NULL|[1, 7]", "2|x|[2, 7]");
        assertThat(LakeCluster.get().listJobs().get())
                .anyMatch(job -> job.getJobName().equals("sorted rows"));
    }

    @Test
    void aFailedJobShowsItsCause() {
        assertThatThrownBy(() -> Sql.streaming().rows("SELECT CAST(s AS INT) FROM (VALUES ('1'), ('one')) t(s)"))
                .hasStackTraceContaining("For input string: 'one'");
    }
}

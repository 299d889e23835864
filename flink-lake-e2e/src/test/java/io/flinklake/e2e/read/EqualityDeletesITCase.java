package io.flinklake.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.TableCase;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.flink.table.api.TableResult;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** The cost of reading a table that is upserted as Iceberg's Flink sink does it. */
class EqualityDeletesITCase extends TableCase {
    @Test
    void equalityDeletesAreLoadedOnceAndOnlyForTheKeysThatAFilterLeaves() {
        Schema schema = new Schema(
                List.of(
                        Types.NestedField.required(1, "id", Types.LongType.get()),
                        Types.NestedField.optional(2, "v", Types.LongType.get())),
                Set.of(1));
        IcebergTable other = IcebergTable.create(path, schema, PartitionSpec.unpartitioned(), 2);
        int commits = 12;
        for (long round = 0; round < commits; round++) {
            long value = round;
            List<Record> rows = LongStream.range(0, 5000)
                    .mapToObj(id -> other.row(id, value))
                    .toList();
            RowDelta upsert = other.table()
                    .newRowDelta()
                    .addDeletes(other.writeEqual(List.of("id"), rows.toArray(Record[]::new)));
            other.write(rows).forEach(upsert::addRows);
            upsert.commit();
        }
        declare("(id BIGINT, v BIGINT)", "scan.parallelism=1");

        assertThat(keysLoadedBy("SELECT v FROM t WHERE id = 77", "11")).isEqualTo(commits - 1);
        assertThat(keysLoadedBy("SELECT SUM(v) FROM t", "55000")).isEqualTo((commits - 1) * 5000L);
    }

    private long keysLoadedBy(String query, String expected) {
        TableResult result = sql.environment().executeSql(query);
        assertThat(QueryResults.fetch(result, Duration.ofSeconds(1)))
                .map(Sql::text)
                .containsExactly(expected);
        return LakeCluster.values(result.getJobClient().orElseThrow().getJobID().toString(), "deleteKeysLoaded")
                .sum();
    }
}

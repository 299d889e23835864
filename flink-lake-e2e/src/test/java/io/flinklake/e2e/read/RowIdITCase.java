package io.flinklake.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.PathProcedures;
import io.flinklake.e2e.StreamCase;
import java.util.List;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;

class RowIdITCase extends StreamCase {
    @Test
    void rowIdsAreThoseOfIcebergsReaderAndOutliveACompactionAndAnUpdate() throws Exception {
        numbers(30_000);
        declare("(id BIGINT, row_id BIGINT METADATA FROM '_row_id' VIRTUAL)");
        for (int part = 0; part < 3; part++) {
            sql.run("INSERT INTO t SELECT n FROM numbers WHERE MOD(n, 3) = %s", part);
        }
        sql.run("DELETE FROM t WHERE MOD(row_id, 7) = 0");
        String query = "SELECT id, row_id FROM t WHERE id > 21000";
        List<String> before = sql.rows(query);
        Table table = iceberg().table();
        List<Record> theirs = IcebergTable.listOf(IcebergGenerics.read(table)
                .project(MetadataColumns.schemaWithRowLineage(table.schema()))
                .where(Expressions.greaterThan("id", 21_000))
                .build());
        assertThat(theirs.stream()
                        .map(row -> row.getField("id") + "|" + row.getField("_row_id"))
                        .sorted()
                        .toList())
                .hasSizeBetween(7000, 8000)
                .isEqualTo(before);

        PathProcedures.callOn(sql, "compact", path);

        assertThat(iceberg().files()).hasSize(1);
        assertThat(sql.rows(query)).isEqualTo(before);
        sql.run("UPDATE t SET id = -id WHERE id > 21000");
        assertThat(sql.rows("SELECT -id, row_id FROM t WHERE id < 0")).isEqualTo(before);
        assertThatThrownBy(() -> streaming.explain(query)).hasStackTraceContaining("'_row_id'");
    }
}

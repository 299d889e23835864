package io.flinklake.planner.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.flink.table.api.SqlParserException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChangeParserTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 'MERGE INTO'",
                "EXPLAIN SELECT 1",
                "-- MERGE INTO t\nINSERT INTO t VALUES (1)",
                "",
                "DELETE"
            })
    void otherStatementsHaveNoHead(String statement) {
        assertThat(new ChangeParser(new StatementText(statement)).head()).isNull();
    }

    @Test
    void aHeadHoldsDetailsNameAndHint() {
        ChangeParser.Head head = new ChangeParser(
                        new StatementText("explain plan_advice, ESTIMATED_COST merge into c.`d``b`.t /*+ X */ USING"))
                .head();
        assertThat(head.explain()).containsExactlyInAnyOrder("PLAN_ADVICE", "ESTIMATED_COST");
        assertThat(head.table()).map(Token::value).containsExactly("c", "d`b", "t");
        assertThat(head.hint().value()).isEqualTo("/*+ X */");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            MERGE INTO t ON a = b                                              | column 17: expected USING, but found a
            MERGE INTO t USING s WHEN MATCHED THEN DELETE                      | column 22: expected ON, but found WHEN
            MERGE INTO t USING s ON a = b                                      | column 30: expected WHEN, but found the end
            MERGE INTO t USING s ON (a = b WHEN MATCHED THEN DELETE            | expected ), but found the end
            MERGE INTO t USING s ON a = b) WHEN MATCHED THEN DELETE            | column 30: this ) closes nothing
            MERGE INTO t USING s ON a = 'b WHEN MATCHED THEN DELETE            | column 29: this ' is never closed
            MERGE INTO t USING s ON a WHEN MATCHED AND THEN DELETE             | expected a condition, but found THEN
            MERGE INTO t USING s ON a WHEN MATCHED AND CASE WHEN b THEN DELETE | expected END
            MERGE INTO t USING s ON a WHEN NOT MATCHED BY NOBODY THEN DELETE   | expected SOURCE or TARGET
            MERGE INTO t USING s ON a WHEN MATCHED THEN INSERT *               | expected UPDATE or DELETE
            MERGE INTO t USING s ON a WHEN MATCHED THEN DELETE; SELECT 1       | expected WHEN or the end of the statement
            MERGE INTO t USING s ON a WHEN MATCHED THEN UPDATE SET a = 1 WHERE b | but found WHERE
            DELETE FROM t WHERE                                                | expected a condition, but found the end
            DELETE FROM t x y                                                  | expected WHERE or the end of the statement""")
    void aMistakeIsReportedWithItsPlace(String statement, String message) {
        assertThatThrownBy(() -> parse("\n" + statement))
                .isInstanceOf(SqlParserException.class)
                .hasMessageContainingAll("line 2, ", message);
    }

    private static ChangeStatement parse(String statement) {
        ChangeParser parser = new ChangeParser(new StatementText(statement));
        return parser.rest(parser.head());
    }
}

package io.flinklake.table.options;

import static org.apache.iceberg.NullOrder.NULLS_FIRST;
import static org.apache.iceberg.NullOrder.NULLS_LAST;
import static org.apache.iceberg.SortDirection.ASC;
import static org.apache.iceberg.SortDirection.DESC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.write.plan.SortColumn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SortByParserTest {
    @Test
    void readsDirectionsNullOrdersAndQuotedNames() {
        assertThat(SortByParser.parse(" date,desc desc , `a, ``b``` NULLS last,c DESC nulls FIRST"))
                .containsExactly(
                        new SortColumn("date", ASC, NULLS_FIRST),
                        new SortColumn("desc", DESC, NULLS_LAST),
                        new SortColumn("a, `b`", ASC, NULLS_LAST),
                        new SortColumn("c", DESC, NULLS_FIRST));
        assertThat(SortByParser.parse("")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a,", ",a", "a b", "a DESC ASC", "`a", "a NULLS"})
    void refusesAnythingElse(String text) {
        assertThatThrownBy(() -> SortByParser.parse(text))
                .hasMessageContaining("Invalid value '" + text + "' for option 'sort-by'");
    }
}

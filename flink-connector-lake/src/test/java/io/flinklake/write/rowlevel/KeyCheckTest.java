package io.flinklake.write.rowlevel;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.Inserts;
import io.flinklake.write.plan.WritePlan;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyCheckTest {
    @TempDir
    Path table;

    @ParameterizedTest
    @ValueSource(longs = {0, 1, 2, 3, 500, 999})
    void aRepeatedKeyIsFoundInWhicheverPassItFalls(long repeated) throws Exception {
        WritePlan plan = Inserts.plan(table, "id BIGINT", Map.of());
        Inserts.insert(plan, Inserts.ids(0, 1000));
        assertThatCode(this::checkInSeveralPasses).doesNotThrowAnyException();

        Inserts.insert(plan, Inserts.ids(repeated, repeated + 1));

        assertThatThrownBy(this::checkInSeveralPasses)
                .hasMessageContainingAll("several rows have the key", String.valueOf(repeated));
    }

    private void checkInSeveralPasses() {
        TableLocation location = TableLocation.ofPath(table.toString());
        KeyCheck.run("t", location, location.load(), List.of(1), 300);
    }
}

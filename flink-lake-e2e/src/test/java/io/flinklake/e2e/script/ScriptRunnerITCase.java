package io.flinklake.e2e.script;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.LakeCluster;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A script that states something false must fail, at that record. */
@ExtendWith(LakeCluster.class)
class ScriptRunnerITCase {
    static Stream<String> falseRecords() {
        return Stream.of(
                "ok\nSELECT missing",
                "query\nVALUES (1), (1)\n----\n1",
                "error .\nVALUES (1)",
                "error another message\nSELECT missing",
                "plan batch\nVALUES (1)\n----\n+ Join",
                "plan streaming\nVALUES (1)\n----\n- Values",
                "job-error another message\nINSERT INTO missing VALUES (1)",
                "ok\nVALUES ('${unknown}')",
                "quarry\nVALUES (1)");
    }

    @ParameterizedTest
    @MethodSource("falseRecords")
    void failsAt(String record, @TempDir Path folder) {
        Script script = Script.parse("# A comment.\nmark start\n\n" + record);

        assertThatThrownBy(() -> new ScriptRunner(folder).run(script)).hasMessageStartingWith("Line 4 does not hold");
    }
}

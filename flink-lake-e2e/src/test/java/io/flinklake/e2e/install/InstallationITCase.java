package io.flinklake.e2e.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.install.Installation.Outcome;
import io.flinklake.e2e.install.Installation.Planner;
import io.flinklake.e2e.install.Installation.Way;
import io.flinklake.table.PlannerExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each way into the planner, with each kind of planner, in a JVM of its own. */
class InstallationITCase {
    private static final String INACTIVE = "flink-lake's statements are not active";
    private static final Map<Installation, Outcome> OUTCOMES = new HashMap<>();

    @TempDir
    static Path folder;

    @ParameterizedTest
    @CsvSource({"JAR_FIRST, LOADER", "JAR_FIRST, PLAIN", "ENTRY_POINT, LOADER", "ENTRY_POINT, PLAIN"})
    void ourStatementsRun(Way way, Planner planner) throws Exception {
        Outcome outcome = probe(way, planner);

        assertThat(List.of("merge.first", "insert", "merge", "delete", "update", "computed.delete", "bridge.merge"))
                .allSatisfy(name -> assertThat(outcome.of(name)).isEqualTo(Probe.DONE));
        assertThat(outcome.of("rows")).isEqualTo("1 merged, 3 updated, 5 new");
        assertReplacementsLoseNothing(outcome);
        assertThat(outcome.warnings()).isEmpty();
        assertOthersAreUntouched(outcome, planner);
        assertThat(outcome.of("other.plan.later")).isEqualTo(outcome.of("other.plan"));
    }

    @ParameterizedTest
    @EnumSource(Planner.class)
    void withTheJarLastRulesWorkAndTheRestGivesAdvice(Planner planner) throws Exception {
        Outcome outcome = probe(Way.JAR_LAST, planner);

        assertThat(outcome.of("rows")).isEqualTo("1 a, 3 updated, 4 d");
        assertReplacementsLoseNothing(outcome);
        assertThat(List.of(outcome.of("merge"), outcome.of("bridge.merge")))
                .allSatisfy(error -> assertThat(error)
                        .contains("Cannot run MERGE", INACTIVE, planner.jar, PlannerExtension.HOW_TO_ACTIVATE));
        assertThat(outcome.of("computed.delete"))
                .contains("Cannot run DELETE", "'twice'", PlannerExtension.HOW_TO_ACTIVATE);
        assertThat(outcome.of("computed.update"))
                .contains("Cannot run UPDATE", "'twice'", PlannerExtension.HOW_TO_ACTIVATE);
        assertThat(outcome.warnings())
                .singleElement()
                .asString()
                .contains(INACTIVE, planner.jar, PlannerExtension.HOW_TO_ACTIVATE);
        assertThat(outcome.of("other.plan.later")).isEqualTo(outcome.of("other.plan"));
        // No code of ours has met the session by then. The manual quotes this answer.
        assertThat(outcome.of("merge.first")).contains("SQL parse failed");
    }

    @ParameterizedTest
    @EnumSource(Planner.class)
    void anUnfitPlannerGivesWayToFlinks(Planner planner) throws Exception {
        Outcome outcome = probe(Way.UNFIT, planner);

        assertOthersAreUntouched(outcome, planner);
        assertThat(outcome.warnings()).singleElement().asString().contains(INACTIVE, "cannot be loaded");
    }

    private static void assertReplacementsLoseNothing(Outcome outcome) {
        assertThat(outcome.of("replace")).isEqualTo(Probe.DONE);
        assertThat(outcome.of("replace.failing")).isNotEqualTo(Probe.DONE);
        assertThat(outcome.of("replace.rows")).isEqualTo("[+I[1]]");
        assertThat(outcome.of("replace.path")).contains("Cannot replace", "Use INSERT OVERWRITE");
    }

    private static void assertOthersAreUntouched(Outcome outcome, Planner planner) throws Exception {
        // With the jar last, these come from Flink alone.
        Outcome flinks = probe(Way.JAR_LAST, planner);
        Map.of(
                        "other.merge", "Unsupported query",
                        "other.delete", "SupportsRowLevelDelete",
                        "other.plan", "== Optimized Execution Plan ==",
                        "dialect", OtherDialect.FOUND)
                .forEach((name, part) ->
                        assertThat(outcome.of(name)).contains(part).isEqualTo(flinks.of(name)));
    }

    private static Outcome probe(Way way, Planner planner) throws Exception {
        Installation installation = new Installation(way, planner);
        if (!OUTCOMES.containsKey(installation)) {
            OUTCOMES.put(installation, installation.probe(Files.createTempDirectory(folder, way + "-" + planner)));
        }
        return OUTCOMES.get(installation);
    }
}

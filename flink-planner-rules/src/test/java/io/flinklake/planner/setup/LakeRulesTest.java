package io.flinklake.planner.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.bootstrap.LakeEnvironment;
import io.flinklake.planner.sql.MergeRefusal;
import io.flinklake.planner.sql.ReplaceRefusal;
import io.flinklake.planner.workaround.CorrectingParser;
import io.flinklake.table.PlannerExtension;
import java.nio.file.Path;
import java.util.List;
import org.apache.calcite.avatica.util.Quoting;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.SqlDialect;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.planner.calcite.CalciteConfigBuilder;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.plan.optimize.program.FlinkBatchProgram;
import org.apache.flink.table.planner.utils.TableConfigUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class LakeRulesTest {
    private static final String REASON = "the reason.";

    private final TableEnvironment session = LakeEnvironment.create(EnvironmentSettings.inBatchMode());
    private final TableConfig config = session.getConfig();

    @Test
    void theUsersProgramStillRuns() {
        var program = FlinkBatchProgram.buildProgram(config);
        program.addLast("mine", (plan, context) -> {
            throw new IllegalStateException("my step ran");
        });
        config.setPlannerConfig(
                new CalciteConfigBuilder().replaceBatchProgram(program).build());

        PlannerExtension.installInto(config);

        assertThat(steps()).contains("mine", "lake_push_filters");
        assertThat(program.getProgramNames()).doesNotContain("lake_push_filters");
        assertThatThrownBy(() -> session.explainSql("SELECT 1")).hasMessage("my step ran");
    }

    @Test
    void aProgramWithoutOneOfFlinksStepsIsRefusedOnlyForLakeTables(@TempDir Path folder) {
        var program = FlinkBatchProgram.buildProgram(config);
        program.remove(FlinkBatchProgram.PROJECT_REWRITE());
        config.setPlannerConfig(
                new CalciteConfigBuilder().replaceBatchProgram(program).build());
        session.executeSql("CREATE TABLE t (id INT) WITH ('connector' = 'lake', 'path' = '%s')".formatted(folder));

        assertThatThrownBy(() -> session.explainSql("INSERT INTO t VALUES (1)"))
                .hasMessageContaining("lacks Flink's step 'project_rewrite'");
        assertThat(session.explainSql("SELECT 1")).contains("Values");
    }

    @Test
    void laterOptionsTakeEffect() {
        PlannerExtension.installInto(config);
        assertThat(steps()).contains("lake_push_filters").doesNotContain(FlinkBatchProgram.JOIN_REORDER());

        config.set("table.optimizer.join-reorder-enabled", "true");

        assertThat(steps()).contains("lake_push_filters", FlinkBatchProgram.JOIN_REORDER());
    }

    @Test
    void ourPlannerIsKnownAfterItsConfigurationIsReplaced() {
        SqlParser.Config flinks = parserConfig();
        PlannerExtension.installInto(config);
        config.setPlannerConfig(new CalciteConfigBuilder().build());

        PlannerExtension.installInto(config);

        assertThat(steps()).contains("lake_push_filters");
        assertThat(parserConfig()).isEqualTo(CorrectingParser.addTo(flinks));
    }

    @ParameterizedTest
    @EnumSource(SqlDialect.class)
    void theRefusalKeepsFlinksParserSettings(SqlDialect dialect) {
        config.setSqlDialect(dialect);
        SqlParser.Config flinks = parserConfig();

        new LakeRules().accept(config, REASON);

        assertThat(parserConfig()).isEqualTo(refusing(flinks));
    }

    @Test
    void theRefusalKeepsTheUsersParserSettings() {
        SqlParser.Config users = parserConfig().withQuoting(Quoting.DOUBLE_QUOTE);
        config.setPlannerConfig(
                new CalciteConfigBuilder().replaceSqlParserConfig(users).build());

        new LakeRules().accept(config, REASON);

        assertThat(parserConfig()).isEqualTo(refusing(users));
        assertThat(session.sqlQuery("SELECT 1 AS \"a b\"").getResolvedSchema().getColumnNames())
                .containsExactly("a b");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "MERGE INTO t",
                " -- why\n/* how\n*/ merge /**/ into`t`",
                "EXPLAIN PLAN FOR MERGE INTO t",
                "EXPLAIN ESTIMATED_COST, PLAN_ADVICE MERGE INTO t"
            })
    void aMergeIsRefusedWithTheReason(String start) {
        new LakeRules().accept(config, REASON);

        assertThatThrownBy(() -> session.executeSql(start + " USING s ON TRUE WHEN MATCHED THEN DELETE"))
                .hasMessage("Cannot run MERGE: Flink has none of its own, and " + REASON);
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT 'MERGE INTO t' AS a", "-- MERGE INTO t\nSELECT 1 AS a", "/* */ SELECT /* */ 1 a"})
    void aMentionOfMergeIsNoMerge(String query) {
        new LakeRules().accept(config, REASON);

        assertThat(session.sqlQuery(query).getResolvedSchema().getColumnNames()).containsExactly("a");
    }

    private static SqlParser.Config refusing(SqlParser.Config given) {
        SqlParser.Config parser = CorrectingParser.addTo(given);
        return ReplaceRefusal.addTo(parser.withParserFactory(new MergeRefusal(parser.parserFactory(), REASON)));
    }

    private SqlParser.Config parserConfig() {
        PlannerBase planner = (PlannerBase) ((TableEnvironmentImpl) session).getPlanner();
        return planner.createFlinkPlanner().config().getParserConfig();
    }

    private List<String> steps() {
        return TableConfigUtils.getCalciteConfig(config).getBatchProgram().get().getProgramNames();
    }
}

package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.table.StatementContext;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.metadata.BuiltInMetadata;
import org.apache.calcite.rel.metadata.JaninoRelMetadataProvider;
import org.apache.calcite.rel.metadata.MetadataDef;
import org.apache.calcite.rel.metadata.MetadataHandler;
import org.apache.calcite.rel.metadata.RelMetadataQuery;
import org.apache.calcite.rel.type.RelDataTypeField;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.planner.plan.metadata.FlinkDefaultRelMetadataProvider;
import org.apache.flink.table.planner.plan.metadata.FlinkMetadata;
import org.apache.flink.table.planner.plan.metadata.FlinkRelMetadataQuery;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.trait.RelModifiedMonotonicity;
import org.jspecify.annotations.Nullable;

/**
 * Corrects two answers of Flink's plan metadata: whether columns are unique, by which Flink
 * drops a DISTINCT, and how columns change in a stream, by which it ignores retractions. Flink's query class cannot be
 * extended, so this one replaces its handlers.
 */
public final class ExactMetadata {
    private static final JaninoRelMetadataProvider FLINKS =
            JaninoRelMetadataProvider.of(FlinkDefaultRelMetadataProvider.INSTANCE());

    private ExactMetadata() {}

    /**
     * Corrects uniqueness for all of a session's statements. Flink drops a DISTINCT while it converts a statement, before it is
     * known which tables that reads.
     */
    public static void installIn(RelOptCluster cluster) {
        install(cluster, false);
    }

    /** The optimizer step. It corrects monotonicity too, which changes a stream's state, so only for a statement on lake tables. */
    public static RelNode install(RelNode root, FlinkOptimizeContext context) {
        install(
                root.getCluster(),
                LakeScans.touchesLake(root)
                        || StatementContext.of(context.getTableConfig()).readsLake());
        return root;
    }

    private static void install(RelOptCluster cluster, boolean correctsMonotonicity) {
        cluster.setMetadataQuerySupplier(() -> {
            FlinkRelMetadataQuery query = FlinkRelMetadataQuery.instance();
            replace(query, RelMetadataQuery.class, "columnUniquenessHandler", new Uniqueness());
            if (correctsMonotonicity) {
                replace(query, FlinkRelMetadataQuery.class, "modifiedMonotonicityHandler", new Monotonicity());
            }
            return query;
        });
        cluster.invalidateMetadataQuery();
    }

    private static void replace(RelMetadataQuery query, Class<?> owner, String name, MetadataHandler<?> handler) {
        try {
            Field field = owner.getDeclaredField(name);
            field.setAccessible(true);
            field.set(query, handler);
        } catch (ReflectiveOperationException e) {
            throw new TableException("Cannot correct the plan metadata of this Flink. Use Flink 2.2 or 2.3.", e);
        }
    }

    private static final class Uniqueness implements BuiltInMetadata.ColumnUniqueness.Handler {
        private static final BuiltInMetadata.ColumnUniqueness.Handler FLINK =
                FLINKS.revise(BuiltInMetadata.ColumnUniqueness.Handler.class);

        @Override
        public @Nullable Boolean areColumnsUnique(
                RelNode node, RelMetadataQuery query, ImmutableBitSet columns, boolean ignoreNulls) {
            if (!ignoreNulls && mayRepeatNulls(node.stripped(), columns)) {
                return false;
            }
            return FLINK.areColumnsUnique(node, query, columns, ignoreNulls);
        }

        /** Grouping sets and a FULL JOIN pad rows with NULL, and a padded row can equal one that has NULL of its own. */
        private static boolean mayRepeatNulls(RelNode node, ImmutableBitSet columns) {
            if (node instanceof Join join && join.getJoinType() == JoinRelType.FULL) {
                List<RelDataTypeField> inputs =
                        new ArrayList<>(join.getLeft().getRowType().getFieldList());
                inputs.addAll(join.getRight().getRowType().getFieldList());
                return columns.asList().stream()
                        .allMatch(column -> inputs.get(column).getType().isNullable());
            }
            return node instanceof Aggregate aggregate && !Aggregate.isSimple(aggregate);
        }
    }

    private static final class Monotonicity implements FlinkMetadata.ModifiedMonotonicity.Handler {
        private static final FlinkMetadata.ModifiedMonotonicity.Handler FLINK =
                FLINKS.revise(FlinkMetadata.ModifiedMonotonicity.Handler.class);

        @Override
        public @Nullable RelModifiedMonotonicity getRelModifiedMonotonicity(RelNode node, RelMetadataQuery query) {
            return OuterJoinPadding.correct(node.stripped(), FLINK.getRelModifiedMonotonicity(node, query));
        }

        @Override
        public MetadataDef<FlinkMetadata.ModifiedMonotonicity> getDef() {
            return FlinkMetadata.ModifiedMonotonicity.DEF;
        }
    }
}

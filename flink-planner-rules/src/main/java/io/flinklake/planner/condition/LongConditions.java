package io.flinklake.planner.condition;

import io.flinklake.planner.LakeScans;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Condenses ANDs and ORs with many terms before Flink's rules see them. Those rules take cubic time to simplify such a
 * condition, and recurse once for each term. A list of values becomes the SEARCH that Flink would make of it, and
 * anything else that is still long becomes a {@link SealedCondition}.
 */
public final class LongConditions extends RexShuttle {
    public static final int MOST_TERMS = 100;

    /** Constants are folded in batches of this size, because Flink generates a single class for each batch. */
    private static final int CONSTANTS_AT_ONCE = 500;

    private final RelOptCluster cluster;
    private final RexBuilder builder;

    private LongConditions(RelOptCluster cluster) {
        this.cluster = cluster;
        this.builder = cluster.getRexBuilder();
    }

    public static RelNode condense(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.touchesLake(root)
                ? LakeScans.rewriteWithSubqueries(root, new LongConditions(root.getCluster())::condense)
                : root;
    }

    /**
     * Condenses a node's expressions. A Filter rejects a condition wrapped in a nullability cast, so that is removed.
     */
    private RelNode condense(RelNode node) {
        if (!(node instanceof Filter filter)) {
            return node.accept(this);
        }
        RexNode condition = filter.getCondition().accept(this);
        return condition.equals(filter.getCondition())
                ? filter
                : filter.copy(
                        filter.getTraitSet(),
                        filter.getInput(),
                        RexUtil.removeNullabilityCast(builder.getTypeFactory(), condition));
    }

    @Override
    public RexNode visitCall(RexCall original) {
        RexCall call = (RexCall) super.visitCall(original);
        if (!call.isA(SqlKind.AND) && !call.isA(SqlKind.OR)) {
            return call;
        } else if (call.getOperands().size() <= MOST_TERMS) {
            return call.equals(original) ? call : RexUtil.flatten(builder, call);
        }
        boolean isOr = call.isA(SqlKind.OR);
        List<RexNode> terms = withLists(foldCasts(call).getOperands(), isOr);
        RexNode condition = junction(terms, isOr);
        if (terms.size() > MOST_TERMS && isOr) {
            // Pull out the factors common to all terms, such as a join's equality, so that Flink's rules still see
            // them.
            List<RexNode> factors = RelOptUtil.conjunctions(RexUtil.pullFactors(builder, condition));
            condition = junction(
                    factors.stream()
                            .map(factor -> sealed(RelOptUtil.disjunctions(factor), true))
                            .toList(),
                    false);
        } else if (terms.size() > MOST_TERMS) {
            condition = sealed(terms, false);
        }
        return condition.getType().equals(call.getType())
                ? condition
                : builder.makeAbstractCast(call.getType(), condition, false);
    }

    /**
     * Replaces the {@code x = literal} terms of an OR, or the {@code x <> literal} terms of an AND, by one SEARCH for
     * each tested expression.
     */
    private List<RexNode> withLists(List<RexNode> terms, boolean isOr) {
        Map<RexNode, List<RexNode>> lists = new LinkedHashMap<>();
        Set<RexNode> result = new LinkedHashSet<>();
        for (RexNode term : terms) {
            List<RexNode> sides =
                    term.isA(isOr ? SqlKind.EQUALS : SqlKind.NOT_EQUALS) ? ((RexCall) term).getOperands() : List.of();
            if (!sides.isEmpty()
                    && sides.get(1) instanceof RexLiteral value
                    && !value.isNull()
                    && value.getType().getFamily().equals(sides.get(0).getType().getFamily())) {
                lists.computeIfAbsent(sides.get(0), tested -> new ArrayList<>()).add(value);
            } else {
                result.add(term);
            }
        }
        lists.forEach((tested, values) -> {
            RexNode search = builder.makeIn(tested, values);
            result.add(isOr ? search : builder.makeCall(SqlStdOperatorTable.NOT, search));
        });
        return List.copyOf(result);
    }

    /**
     * Seals long groups of terms. The terms of an AND are grouped by the columns that they test, so that each group can
     * still be pushed down to its own table.
     */
    private RexNode sealed(List<RexNode> terms, boolean isOr) {
        List<RexNode> result = new ArrayList<>();
        Map<ImmutableBitSet, List<RexNode>> groups = new LinkedHashMap<>();
        for (RexNode term : terms) {
            if (RexUtil.SubQueryFinder.find(term) != null
                    || RexUtil.containsCorrelation(term)
                    || RexOver.containsOver(term)
                    || !RexUtil.isDeterministic(term)) {
                result.add(term);
            } else {
                ImmutableBitSet columns = isOr ? ImmutableBitSet.of() : RelOptUtil.InputFinder.bits(term);
                groups.computeIfAbsent(columns, unused -> new ArrayList<>()).add(term);
            }
        }
        groups.values()
                .forEach(group -> result.add(
                        group.size() > MOST_TERMS
                                ? SealedCondition.of(junction(group, isOr), cluster)
                                : junction(group, isOr)));
        return junction(result, isOr);
    }

    private RexNode junction(List<RexNode> terms, boolean isOr) {
        return isOr ? RexUtil.composeDisjunction(builder, terms) : RexUtil.composeConjunction(builder, terms);
    }

    /** Folds casts of literals into literals. A date in a list is often written as a string, and arrives as a cast. */
    private RexCall foldCasts(RexCall junction) {
        Set<RexNode> found = new LinkedHashSet<>();
        junction.accept(new RexShuttle() {
            @Override
            public RexNode visitCall(RexCall call) {
                if (call.isA(SqlKind.CAST) && call.getOperands().get(0) instanceof RexLiteral) {
                    found.add(call);
                }
                return super.visitCall(call);
            }
        });
        List<RexNode> casts = List.copyOf(found);
        List<RexNode> values = new ArrayList<>();
        for (int start = 0; start < casts.size(); start += CONSTANTS_AT_ONCE) {
            List<RexNode> batch = casts.subList(start, Math.min(casts.size(), start + CONSTANTS_AT_ONCE));
            Objects.requireNonNull(cluster.getPlanner().getExecutor()).reduce(builder, batch, values);
        }
        Map<RexNode, RexNode> folded = new HashMap<>();
        for (int i = 0; i < casts.size(); i++) {
            folded.put(casts.get(i), RexUtil.removeNullabilityCast(builder.getTypeFactory(), values.get(i)));
        }
        return (RexCall) junction.accept(new RexShuttle() {
            @Override
            public RexNode visitCall(RexCall call) {
                return call.isA(SqlKind.CAST) && folded.containsKey(call)
                        ? folded.getOrDefault(call, call)
                        : super.visitCall(call);
            }
        });
    }
}

package io.flinklake.planner.subquery;

import io.flinklake.planner.LakeScans;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.CorrelationId;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.sql.SqlKind;

/** Finds and replaces outer references: the places where a subquery reads the current row of a query around it. */
final class Correlations {
    private Correlations() {}

    /** Returns the correlation variables that a plan uses but does not define itself. */
    static Set<CorrelationId> free(RelNode node) {
        Set<CorrelationId> variables = new HashSet<>();
        node.getInputs().forEach(input -> variables.addAll(free(input)));
        expressions(node).forEach(expression -> variables.addAll(free(expression)));
        variables.removeAll(node.getVariablesSet());
        return variables;
    }

    static Set<CorrelationId> free(RexNode expression) {
        Set<CorrelationId> variables = new HashSet<>();
        parts(expression).forEach(part -> {
            if (part instanceof RexCorrelVariable variable) {
                variables.add(variable.id);
            } else if (part instanceof RexSubQuery query) {
                variables.addAll(free(query.rel));
            }
        });
        return variables;
    }

    static boolean isCorrelated(RelNode node) {
        return !free(node).isEmpty();
    }

    static boolean isCorrelated(RexNode expression) {
        return !free(expression).isEmpty();
    }

    /** The expression and all its operands, without the plans of its subqueries. */
    static Stream<RexNode> parts(RexNode expression) {
        List<RexNode> operands = expression instanceof RexCall call
                ? call.getOperands()
                : expression instanceof RexFieldAccess access ? List.of(access.getReferenceExpr()) : List.of();
        return Stream.concat(Stream.of(expression), operands.stream().flatMap(Correlations::parts));
    }

    static Stream<RexSubQuery> subqueries(RexNode expression) {
        return parts(expression).filter(RexSubQuery.class::isInstance).map(RexSubQuery.class::cast);
    }

    /** Returns the outermost calls, subqueries and field accesses in a node's own expressions. */
    static List<RexNode> expressions(RelNode node) {
        List<RexNode> found = new ArrayList<>();
        RexShuttle collector = new RexShuttle() {
            @Override
            public RexNode visitCall(RexCall call) {
                return note(call);
            }

            @Override
            public RexNode visitSubQuery(RexSubQuery query) {
                return note(query);
            }

            @Override
            public RexNode visitFieldAccess(RexFieldAccess access) {
                return note(access);
            }

            private RexNode note(RexNode expression) {
                found.add(expression);
                return expression;
            }
        };
        node.accept(collector);
        return found;
    }

    /**
     * Returns a shuttle that replaces each reference to one of the variables as a whole. A reference is an outer
     * column, a nested field of one, or an element of one at a constant index.
     */
    static RexShuttle replacing(Set<CorrelationId> variables, UnaryOperator<RexNode> replacement) {
        return new RexShuttle() {
            @Override
            public RexNode visitFieldAccess(RexFieldAccess access) {
                return isReference(access, variables) ? replacement.apply(access) : super.visitFieldAccess(access);
            }

            @Override
            public RexNode visitCall(RexCall call) {
                return isReference(call, variables) ? replacement.apply(call) : super.visitCall(call);
            }
        };
    }

    /** The distinct outer values that a plan reads. */
    static List<RexNode> references(RelNode plan) {
        Set<RexNode> references = new LinkedHashSet<>();
        throughout(plan, replacing(free(plan), reference -> {
            references.add(reference);
            return reference;
        }));
        return List.copyOf(references);
    }

    /** Applies a shuttle to all expressions of a plan and of its subqueries. */
    static RelNode throughout(RelNode plan, RexShuttle shuttle) {
        return LakeScans.rewriteWithSubqueries(plan, node -> node.accept(shuttle));
    }

    /** Rewrites outer references into references to the columns of {@code input}, which must start the row. */
    static RexNode onInput(RexNode expression, RelNode input) {
        RexBuilder builder = input.getCluster().getRexBuilder();
        return expression.accept(new RexShuttle() {
            @Override
            public RexNode visitFieldAccess(RexFieldAccess access) {
                return access.getReferenceExpr() instanceof RexCorrelVariable
                        ? builder.makeInputRef(input, access.getField().getIndex())
                        : super.visitFieldAccess(access);
            }
        });
    }

    private static boolean isReference(RexNode expression, Set<CorrelationId> variables) {
        if (expression instanceof RexFieldAccess access) {
            return isReference(access.getReferenceExpr(), variables);
        } else if (expression instanceof RexCall call) {
            return call.isA(SqlKind.ITEM)
                    && call.getOperands().get(1) instanceof RexLiteral
                    && isReference(call.getOperands().get(0), variables);
        }
        return expression instanceof RexCorrelVariable variable && variables.contains(variable.id);
    }
}

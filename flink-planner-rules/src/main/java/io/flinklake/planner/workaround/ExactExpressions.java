package io.flinklake.planner.workaround;

import static org.apache.calcite.sql.fun.SqlStdOperatorTable.AND;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.CASE;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.CHAR_LENGTH;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.EQUALS;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.IS_NULL;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.LIKE;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.NOT;

import io.flinklake.planner.LakeScans;
import java.math.BigDecimal;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlLikeOperator;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.functions.SqlLikeUtils;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/** Rewrites the expressions that Flink evaluates wrongly into equivalent ones, and refuses those that have none. */
public final class ExactExpressions extends RexShuttle {
    private final RexBuilder builder;

    private ExactExpressions(RexBuilder builder) {
        this.builder = builder;
    }

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        ExactExpressions shuttle = new ExactExpressions(root.getCluster().getRexBuilder());
        return LakeScans.touchesLake(root)
                ? LakeScans.rewriteWithSubqueries(
                        root,
                        node -> node instanceof Filter || node instanceof Project || node instanceof Join
                                ? node.accept(shuttle)
                                : node)
                : root;
    }

    @Override
    public RexNode visitOver(RexOver over) {
        boolean isShift = over.isA(SqlKind.LAG) || over.isA(SqlKind.LEAD);
        if (over.ignoreNulls() && isShift) {
            throw new ValidationException(
                    "Cannot compute %s with IGNORE NULLS: Flink would not skip the NULLs. Use LAST_VALUE or FIRST_VALUE, or filter the rows first."
                            .formatted(over.getOperator()));
        }
        RexOver visited = (RexOver) super.visitOver(over);
        if (!isShift || visited.getOperands().size() < 3) {
            return visited;
        }
        // The window has its type by now, so the default can be a plain constant again: see SyntaxCorrections.
        RexNode fallback = visited.getOperands().get(2);
        return visited.accept(new RexShuttle() {
            @Override
            public RexNode visitCall(RexCall call) {
                return call.equals(fallback)
                                && call.isA(SqlKind.CASE)
                                && call.getOperands().get(0).isAlwaysTrue()
                        ? call.getOperands().get(1)
                        : call;
            }
        });
    }

    @Override
    public RexNode visitCall(RexCall original) {
        RexCall call = (RexCall) super.visitCall(original);
        return switch (call.getKind()) {
            case CAST -> requiredField(call);
            case LIKE -> like(call);

            case AND, OR -> call.equals(original) ? call : RexUtil.flatten(builder, call);
            default -> call;
        };
    }

    /**
     * A NOT NULL field of a nullable row is NULL where the row is. Flink says so only by a cast, which its simplifications
     * drop (CALCITE-6764).
     */
    private RexNode requiredField(RexCall cast) {
        RexNode row = cast.getOperands().get(0);
        if (!(row instanceof RexFieldAccess)
                || row.getType().isNullable()
                || !cast.getType().isNullable()) {
            return cast;
        }
        while (!row.getType().isNullable() && row instanceof RexFieldAccess access) {
            row = access.getReferenceExpr();
        }
        return row.getType().isNullable() && !(row instanceof RexCorrelVariable)
                ? builder.makeCall(
                        cast.getType(),
                        CASE,
                        List.of(builder.makeCall(IS_NULL, row), builder.makeNullLiteral(cast.getType()), cast))
                : cast;
    }

    /** Flink's empty pattern matches every string (FLINK-39360), and its {@code _} matches no line break. */
    private RexNode like(RexCall call) {
        List<RexNode> operands = call.getOperands();
        List<String> constants = operands.stream()
                .skip(1)
                .filter(operand -> operand instanceof RexLiteral literal && !literal.isNull())
                .map(RexLiteral::stringValue)
                .toList();
        if (constants.size() < operands.size() - 1) {
            return call;
        }
        RexNode text = operands.get(0);
        String pattern = constants.get(0);
        String escape = constants.size() > 1 ? constants.get(1) : "\\";
        RexNode matches;
        if (pattern.isEmpty()) {
            matches = builder.makeCall(
                    EQUALS, builder.makeCall(CHAR_LENGTH, text), builder.makeExactLiteral(BigDecimal.ZERO));
        } else if (escape.length() == 1
                && pattern.replaceAll(Pattern.quote(escape) + ".", "").contains("_")) {
            String regex = "(?s)\\A" + SqlLikeUtils.sqlToRegexLike(pattern, escape) + "\\z";
            matches = builder.makeCall(
                    call.getType(), FlinkSqlOperatorTable.REGEXP, List.of(text, builder.makeLiteral(regex)));
            String prefix = pattern.split("[_%\\\\]", 2)[0];
            if (constants.size() == 1 && !prefix.isEmpty()) {
                // A scan can prune by the prefix.
                matches =
                        builder.makeCall(AND, builder.makeCall(LIKE, text, builder.makeLiteral(prefix + "%")), matches);
            }
        } else {
            return call;
        }
        return call.getOperator() instanceof SqlLikeOperator like && like.isNegated()
                ? builder.makeCall(NOT, matches)
                : matches;
    }
}

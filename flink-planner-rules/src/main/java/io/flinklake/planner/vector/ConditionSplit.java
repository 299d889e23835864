package io.flinklake.planner.vector;

import io.flinklake.expr.Expr;
import io.flinklake.planner.expression.ExprConverter;
import io.flinklake.planner.expression.Unsupported;
import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rex.RexNode;

/** The conjuncts of a Calc, divided into those that a scan can test first and those that must stay. */
record ConditionSplit(List<Expr> pushed, List<RexNode> kept) {
    static ConditionSplit of(Calc calc) {
        ExprConverter converter =
                new ExprConverter(calc.getCluster(), calc.getInput().getRowType());
        ConditionSplit split = new ConditionSplit(new ArrayList<>(), new ArrayList<>());
        for (RexNode conjunct : FragmentBuilder.conjuncts(calc)) {
            try {
                Expr test = converter.convert(conjunct);
                // A conjunct that can fail must not overtake one that might have dropped the row.
                if (split.kept.isEmpty() || !test.canFail()) {
                    split.pushed.add(test);
                    continue;
                }
            } catch (Unsupported e) {
                // It stays in the Calc.
            }
            split.kept.add(conjunct);
        }
        return split;
    }
}

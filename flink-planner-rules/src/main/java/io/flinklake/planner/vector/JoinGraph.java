package io.flinklake.planner.vector;

import io.flinklake.exec.Join;
import io.flinklake.expr.Expr;
import io.flinklake.expr.Op;
import io.flinklake.planner.expression.ExprConverter;
import io.flinklake.planner.expression.Kernels;
import io.flinklake.planner.expression.Unsupported;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.flink.table.planner.plan.nodes.exec.spec.JoinSpec;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalCalc;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalJoinBase;

/**
 * A tree of inner joins, flattened so that it can be run in any order. All expressions are over the columns of all
 * inputs side by side. Nothing that can fail is moved, as it might then see rows that a join would have dropped.
 */
final class JoinGraph {
    final List<RelNode> inputs = new ArrayList<>();
    final List<Join.Key> keys = new ArrayList<>();
    final List<Expr> conditions = new ArrayList<>();
    final List<Expr> output;

    /** For each column, the input that it belongs to. */
    private final List<Integer> owners = new ArrayList<>();

    /** @param flattens false to take the join's own two inputs as they are */
    JoinGraph(BatchPhysicalJoinBase join, boolean flattens) {
        output = addJoin(join, flattens && canMove(join));
    }

    /** The inputs whose columns an expression reads. */
    BitSet inputsOf(Expr value) {
        BitSet read = new BitSet();
        value.inputs().stream().forEach(column -> read.set(owners.get(column)));
        return read;
    }

    int firstColumnOf(int input) {
        return owners.indexOf(input);
    }

    int width() {
        return owners.size();
    }

    private List<Expr> add(RelNode node) {
        RelNode inner = FragmentBuilder.skipShuffles(node);
        if (!startsWithJoin(inner)) {
            return addInput(inner);
        }
        if (inner instanceof BatchPhysicalJoinBase join) {
            return addJoin(join, true);
        }
        Calc calc = (Calc) inner;
        List<Expr> columns = add(calc.getInput());
        ExprConverter converter =
                new ExprConverter(calc.getCluster(), calc.getInput().getRowType());
        FragmentBuilder.conjuncts(calc)
                .forEach(test -> addCondition(converter.convert(test).over(columns)));
        return FragmentBuilder.projection(calc).stream()
                .map(column -> converter.convert(column).over(columns))
                .toList();
    }

    private List<Expr> addJoin(BatchPhysicalJoinBase join, boolean flattens) {
        List<Expr> left = flattens ? add(join.getLeft()) : addInput(join.getLeft());
        List<Expr> right = flattens ? add(join.getRight()) : addInput(join.getRight());
        List<Expr> both = Fragment.concat(left, right);
        JoinSpec spec = join.joinSpec();
        for (int i = 0; i < spec.getJoinKeySize(); i++) {
            Expr a = Aggregates.primitive(left.get(spec.getLeftKeys()[i]));
            Expr b = right.get(spec.getRightKeys()[i]);
            // Flink's joins disagree with each other on the zeros and NaN.
            if (Aggregates.isReal(a) || !Kernels.haveSameForm(a.type(), b.type())) {
                throw new Unsupported("it has keys of the types %s and %s".formatted(a.type(), b.type()));
            }
            keys.add(new Join.Key(a, b, !spec.getFilterNulls()[i]));
        }
        condition(join).forEach(test -> addCondition(test.over(both)));
        return both;
    }

    /** Flink takes only equal columns for keys. Equal expressions of different inputs can be hashed as well. */
    private void addCondition(Expr test) {
        if (test instanceof Expr.Call call && call.op() == Op.EQUAL && !test.canFail()) {
            Expr a = call.operands().get(0);
            Expr b = call.operands().get(1);
            if (!Aggregates.isReal(a)
                    && Kernels.haveSameForm(a.type(), b.type())
                    && !inputsOf(a).isEmpty()
                    && !inputsOf(b).isEmpty()
                    && !inputsOf(a).intersects(inputsOf(b))) {
                keys.add(new Join.Key(a, b, false));
                return;
            }
        }
        conditions.add(test);
    }

    private List<Expr> addInput(RelNode node) {
        ExprConverter converter = new ExprConverter(node.getCluster(), node.getRowType());
        List<Expr> columns = IntStream.range(0, node.getRowType().getFieldCount())
                .mapToObj(i -> converter.column(i).shift(owners.size()))
                .toList();
        owners.addAll(Collections.nCopies(columns.size(), inputs.size()));
        inputs.add(node);
        return columns;
    }

    private static List<Expr> condition(BatchPhysicalJoinBase join) {
        return join.joinSpec()
                .getNonEquiCondition()
                .filter(test -> !test.isAlwaysTrue())
                .map(test -> new ExprConverter(join.getCluster(), join.inputRowType())
                        .convert(test)
                        .conjuncts())
                .orElse(List.of());
    }

    private static boolean startsWithJoin(RelNode node) {
        return node instanceof BatchPhysicalCalc calc
                ? startsWithJoin(FragmentBuilder.skipShuffles(calc.getInput())) && canMove(calc)
                : node instanceof BatchPhysicalJoinBase join
                        && join.getJoinType() == JoinRelType.INNER
                        && canMove(join);
    }

    private static boolean canMove(RelNode node) {
        try {
            if (node instanceof BatchPhysicalJoinBase join) {
                return condition(join).stream().noneMatch(Expr::canFail);
            }
            Calc calc = (Calc) node;
            ExprConverter converter =
                    new ExprConverter(calc.getCluster(), calc.getInput().getRowType());
            return Fragment.concat(FragmentBuilder.conjuncts(calc), FragmentBuilder.projection(calc)).stream()
                    .map(converter::convert)
                    .noneMatch(Expr::canFail);
        } catch (Unsupported e) {
            return false;
        }
    }
}

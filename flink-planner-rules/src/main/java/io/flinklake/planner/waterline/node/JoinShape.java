package io.flinklake.planner.waterline.node;

import io.flinklake.retention.JoinOperator;
import io.flinklake.retention.RetainingOperator;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.planner.plan.nodes.exec.spec.JoinSpec;
import org.apache.flink.table.planner.plan.utils.JoinUtil;
import org.apache.flink.table.types.logical.RowType;

/** The compiled-plan description of a {@link JoinOperator}. */
record JoinShape(JoinSpec join, JoinOperator.Spec spec) implements Shape {
    @Override
    public String operatorName() {
        return "LakeJoin";
    }

    @Override
    public List<Integer> keyOf(int input) {
        return Arrays.stream(input == 0 ? join.getLeftKeys() : join.getRightKeys())
                .boxed()
                .toList();
    }

    @Override
    public RetainingOperator operator(RetainingOperator.Setup setup, Shape.Context context) {
        RowType left = context.inputs().get(0);
        RowType right = context.inputs().get(1);
        JoinUtil.validateJoinSpec(join, left, right, true);
        boolean[] rejectsNull = join.getFilterNulls();
        return JoinOperator.of(
                setup,
                spec,
                new JoinOperator.Code(
                        join.getJoinType(),
                        JoinUtil.generateConditionFunction(context.config(), context.loader(), join, left, right),
                        IntStream.range(0, rejectsNull.length)
                                .mapToObj(key -> rejectsNull[key])
                                .toList(),
                        context.inputs()));
    }
}

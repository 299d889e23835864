package io.flinklake.planner.waterline.node;

import io.flinklake.retention.RetainingOperator;
import io.flinklake.retention.TopNOperator;
import java.util.List;

/** The compiled-plan description of a {@link TopNOperator}. */
record TopNShape(List<Integer> key, TopNOperator.Spec spec) implements Shape {
    @Override
    public String operatorName() {
        return "LakeRank";
    }

    @Override
    public List<Integer> keyOf(int input) {
        return key;
    }

    @Override
    public RetainingOperator operator(RetainingOperator.Setup setup, Shape.Context context) {
        return new TopNOperator(setup, spec, context.inputs().get(0));
    }
}

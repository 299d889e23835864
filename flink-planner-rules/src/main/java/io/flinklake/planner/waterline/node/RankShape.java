package io.flinklake.planner.waterline.node;

import io.flinklake.retention.RankOperator;
import io.flinklake.retention.RetainingOperator;
import java.util.List;

/** The compiled-plan description of a {@link RankOperator}. */
record RankShape(List<Integer> key, RankOperator.Spec spec) implements Shape {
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
        return new RankOperator(setup, spec, context.inputs().get(0));
    }
}

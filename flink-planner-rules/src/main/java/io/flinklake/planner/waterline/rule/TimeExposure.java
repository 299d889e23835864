package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.waterline.analysis.Waterlines;
import io.flinklake.planner.waterline.node.Projections;
import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalCalc;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalExchange;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalUnion;

/** Makes a time column available to an operator that needs it, by adding it back to the projections that dropped it. */
final class TimeExposure {
    private final WaterlineAnalysis analysis;

    TimeExposure(WaterlineAnalysis analysis) {
        this.analysis = analysis;
    }

    /** Returns a copy of the node with a more precise time as an extra column, or the node itself if there is none. */
    RelNode expose(RelNode node) {
        Waterlines own = analysis.of(node);
        Waterlines.Column present = own.finest();
        if (present != null && present.waterline().exact()) {
            return node;
        }
        RelNode wider = node;
        if (node instanceof StreamPhysicalExchange) {
            wider = node.copy(node.getTraitSet(), List.of(expose(node.getInput(0))));
        } else if (node instanceof StreamPhysicalCalc calc) {
            wider = throughCalc(calc);
        } else if (node instanceof StreamPhysicalUnion union) {
            wider = throughUnion(union);
        } else if (own.computed() != null) {
            wider = Projections.append(node, own.computed().expression());
        }
        Waterlines.Column gained = analysis.of(wider).finest();
        return gained != null && (present == null || gained.waterline().exact()) ? wider : node;
    }

    private RelNode throughCalc(StreamPhysicalCalc calc) {
        Waterlines.Computed computed = analysis.of(calc.getInput()).computed();
        RelNode input = computed == null ? expose(calc.getInput()) : calc.getInput();
        Waterlines.Column time = analysis.of(input).finest();
        List<RexNode> projects = new ArrayList<>(Projections.of(calc));
        if (computed != null) {
            projects.add(computed.expression());
        } else if (time != null) {
            projects.add(plain(input, time.field()));
        }
        return Projections.calc(input, projects, calc.getRowType().getFieldNames(), Projections.condition(calc));
    }

    private RelNode throughUnion(StreamPhysicalUnion union) {
        List<String> names = union.getRowType().getFieldNames();
        List<RelNode> branches = new ArrayList<>();
        List<RelDataType> types = new ArrayList<>();
        for (RelNode branch : union.getInputs()) {
            RelNode wider = expose(branch);
            Waterlines.Column time = analysis.of(wider).finest();
            if (time == null) {
                return union;
            }
            List<RexNode> projects = new ArrayList<>(Projections.fields(wider).subList(0, names.size()));
            projects.add(plain(wider, time.field()));
            types.add(projects.get(names.size()).getType());
            branches.add(Projections.calc(wider, projects, names, null));
        }
        if (!types.stream().allMatch(types.get(0)::equals)) {
            return union;
        }
        RelDataType type = union.getCluster()
                .getTypeFactory()
                .builder()
                .addAll(union.getRowType().getFieldList())
                .add("$time", types.get(0))
                .uniquify()
                .build();
        return new StreamPhysicalUnion(union.getCluster(), union.getTraitSet(), branches, true, type);
    }

    /**
     * Casts a column to a nullable type that is not a time attribute, so that all branches of a union have one type.
     */
    private static RexNode plain(RelNode node, int field) {
        RexBuilder builder = node.getCluster().getRexBuilder();
        RexNode value = builder.makeInputRef(node, field);
        RelDataType type = builder.getTypeFactory()
                .createTypeWithNullability(TimeAttributes.plain(builder, value.getType()), true);
        return type.equals(value.getType()) ? value : builder.makeAbstractCast(type, value, false);
    }
}

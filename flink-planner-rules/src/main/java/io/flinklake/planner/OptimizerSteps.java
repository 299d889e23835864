package io.flinklake.planner;

import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChainedProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;

/**
 * A copy of an optimizer program, to which our steps are added. Each step is placed relative to one of Flink's, its
 * anchor, which may be missing in a later Flink or in a user's own program. Flink's own class would then drop our step
 * silently. Many of our steps are needed for correct results, so this class refuses every plan on a lake table instead.
 */
public final class OptimizerSteps<C extends FlinkOptimizeContext> {
    private final FlinkChainedProgram<C> program = new FlinkChainedProgram<>();

    public OptimizerSteps(FlinkChainedProgram<C> base) {
        base.getProgramNames()
                .forEach(name -> program.addLast(name, base.get(name).get()));
    }

    public FlinkChainedProgram<C> program() {
        return program;
    }

    public void addFirst(String name, FlinkOptimizeProgram<C> step) {
        program.addFirst(name, step);
    }

    public void addLast(String name, FlinkOptimizeProgram<C> step) {
        program.addLast(name, step);
    }

    public void addBefore(String anchor, String name, FlinkOptimizeProgram<C> step) {
        if (!program.addBefore(anchor, name, step)) {
            refuse(anchor);
        }
    }

    public void addAfter(String anchor, String name, FlinkOptimizeProgram<C> step) {
        List<String> names = program.getProgramNames();
        int next = names.indexOf(anchor) + 1;
        if (next == 0) {
            refuse(anchor);
        } else if (next == names.size()) {
            program.addLast(name, step);
        } else {
            program.addBefore(names.get(next), name, step);
        }
    }

    /** Returns one of Flink's steps. If it is missing or of another class, plans on lake tables will be refused. */
    public <S> Optional<S> find(String anchor, Class<S> type) {
        Optional<S> found = Optional.ofNullable(program.get(anchor).getOrElse(() -> (Object) null))
                .filter(type::isInstance)
                .map(type::cast);
        if (found.isEmpty()) {
            refuse(anchor);
        }
        return found;
    }

    /** Replaces one of Flink's steps by a wrapper around it. */
    public void wrap(String anchor, UnaryOperator<FlinkOptimizeProgram<C>> wrapper) {
        if (program.get(anchor).isEmpty()) {
            refuse(anchor);
            return;
        }
        String placeholder = "lake_wrapping";
        program.addBefore(anchor, placeholder, (root, context) -> root);
        program.addBefore(
                placeholder, anchor, wrapper.apply(program.remove(anchor).get()));
        program.remove(placeholder);
    }

    private void refuse(String anchor) {
        program.addFirst("lake_refuse_without_" + anchor, (root, context) -> {
            if (LakeScans.touchesLake(root)) {
                throw new TableException(
                        "Cannot plan a statement on a lake table: the optimizer lacks Flink's step '%s', beside which one of ours must run. Use Flink 2.2 or 2.3, and keep that step in a program of your own."
                                .formatted(anchor));
            }
            return root;
        });
    }
}

package io.flinklake.architecture;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.lang.ArchCondition;
import com.tngtech.archunit.lang.ConditionEvents;
import com.tngtech.archunit.lang.SimpleConditionEvent;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Every class lies in a listed package, and uses only that package and those of earlier rows. */
final class PackageOrder extends ArchCondition<JavaClass> {
    private static final List<List<String>> ROWS = List.of(
            List.of("predicate"),
            List.of("parquet"),
            List.of("store"),
            List.of("index"),
            List.of("source", "sink"),
            List.of("maintenance"),
            List.of("table"),
            List.of("catalog"),
            List.of("retention"),
            List.of("planner"),
            List.of("planner.sql", "planner.index", "planner.waterline"),
            List.of("planner.changelog"),
            List.of("planner.subquery"),
            List.of("planner.setup"),
            List.of("bootstrap"));

    private record Layer(String name, int row) {}

    private final String root;

    PackageOrder(String root) {
        super("keep the order of packages " + ROWS);
        this.root = root;
    }

    @Override
    public void check(JavaClass type, ConditionEvents events) {
        Optional<Layer> own = layerOf(type);
        if (own.isEmpty()) {
            events.add(SimpleConditionEvent.violated(type, type.getName() + " is in no listed package"));
            return;
        }
        for (Dependency use : type.getDirectDependenciesFromSelf()) {
            layerOf(use.getTargetClass())
                    .filter(used -> !used.equals(own.get()) && used.row >= own.get().row)
                    .ifPresent(used -> events.add(SimpleConditionEvent.violated(
                            use, "%s may not use %s: %s".formatted(own.get().name, used.name, use.getDescription()))));
        }
    }

    /** The longest listed package that holds the class, directly or in a subpackage. */
    private Optional<Layer> layerOf(JavaClass type) {
        return ROWS.stream()
                .flatMap(row -> row.stream().map(name -> new Layer(name, ROWS.indexOf(row))))
                .filter(layer -> (type.getPackageName() + ".").startsWith(root + "." + layer.name + "."))
                .max(Comparator.comparingInt(layer -> layer.name.length()));
    }
}

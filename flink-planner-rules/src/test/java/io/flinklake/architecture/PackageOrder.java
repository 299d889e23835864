package io.flinklake.architecture;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.lang.ArchCondition;
import com.tngtech.archunit.lang.ConditionEvents;
import com.tngtech.archunit.lang.SimpleConditionEvent;
import java.util.List;

/** Every class lies in a listed package, and uses only that package and those before it. */
final class PackageOrder extends ArchCondition<JavaClass> {
    static final List<String> PACKAGES = List.of(
            "spill",
            "keycache",
            "value",
            "vector",
            "hash",
            "predicate",
            "parquet.format",
            "parquet.decode",
            "parquet.convert",
            "parquet.io",
            "parquet.column",
            "parquet.prune",
            "parquet",
            "parquet.write",
            "expr",
            "exec",
            "io.threads",
            "secret",
            "io.aws",
            "io.store",
            "io",
            "schema",
            "metastore.partition",
            "metastore.branch",
            "metastore.unshaded",
            "metastore",
            "scan.file",
            "scan.deletes",
            "scan.folder",
            "scan",
            "scan.changelog",
            "write",
            "write.sort",
            "write.rowlevel",
            "write.merge",
            "write.plan",
            "commit",
            "commit.tombstone",
            "commit.waterline",
            "commit.merge",
            "commit.batch",
            "commit.stream",
            "index",
            "read",
            "maintenance.compact",
            "maintenance.expire",
            "maintenance.adopt",
            "maintenance",
            "maintenance.erase",
            "source",
            "source.delivery",
            "source.bounded",
            "source.changelog",
            "source.step",
            "source.stream",
            "source.changes",
            "source.folder",
            "source.lookup",
            "sink",
            "sink.rowlevel",
            "sink.merge",
            "sink.batch",
            "sink.stream",
            "catalog.metastore",
            "table.options",
            "table",
            "catalog.system",
            "catalog.procedure",
            "catalog.definition",
            "catalog",
            "retention.state",
            "retention",
            "planner",
            "planner.condition",
            "planner.expression",
            "planner.pushdown",
            "planner.vector",
            "planner.workaround",
            "planner.catalog",
            "planner.sql",
            "planner.index",
            "planner.waterline.analysis",
            "planner.waterline.node",
            "planner.waterline.rule",
            "planner.changelog",
            "planner.subquery",
            "planner.setup",
            "bootstrap");

    private final String root;

    PackageOrder(String root) {
        super("keep the order of packages");
        this.root = root;
    }

    @Override
    public void check(JavaClass type, ConditionEvents events) {
        int own = indexOf(type);
        if (own < 0) {
            events.add(SimpleConditionEvent.violated(type, type.getName() + " is in no listed package"));
            return;
        }
        for (Dependency use : type.getDirectDependenciesFromSelf()) {
            int used = indexOf(use.getTargetClass());
            if (used > own) {
                events.add(SimpleConditionEvent.violated(
                        use,
                        "%s may not use %s: %s"
                                .formatted(PACKAGES.get(own), PACKAGES.get(used), use.getDescription())));
            }
        }
    }

    private int indexOf(JavaClass type) {
        String name = type.getPackageName();
        return name.startsWith(root + ".") ? PACKAGES.indexOf(name.substring(root.length() + 1)) : -1;
    }
}

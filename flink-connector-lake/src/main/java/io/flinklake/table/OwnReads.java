package io.flinklake.table;

import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.source.bounded.LakeSource;
import io.flinklake.source.lookup.LookupSpec;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.transformations.AbstractMultipleInputTransformation;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Snapshot;

/** The scans and lookup joins through which a statement reads the table that it writes, even under another name. */
record OwnReads(List<SnapshotScan> targets) {
    /** Finds the query's reads of a table. */
    static OwnReads of(Transformation<?> query, TableLocation table) {
        List<ScanTarget> read = new ArrayList<>();
        for (Transformation<?> step : new LinkedHashSet<>(query.getTransitivePredecessors())) {
            if (step instanceof SourceTransformation<?, ?, ?> scan && scan.getSource() instanceof LakeSource source) {
                read.add(source.target());
                source.plan().sides().forEach(side -> read.add(side.target()));
            } else if (step instanceof OneInputTransformation<?, ?> operator) {
                addLookups(operator.getOperatorFactory(), read);
            } else if (step instanceof AbstractMultipleInputTransformation<?> operators) {
                addLookups(operators.getOperatorFactory(), read);
            }
        }

        return new OwnReads(read.stream()
                .filter(SnapshotScan.class::isInstance)
                .map(SnapshotScan.class::cast)
                .filter(target -> target.location().isSameAs(table))
                .toList());
    }

    /** Marks an INSERT as a blind write, unless its query reads the table. */
    WritePlan classify(WritePlan insert) {
        return targets.isEmpty() ? insert.asBlind() : insert;
    }

    /** Restricts an INSERT OVERWRITE to replacing the rows that existed in the snapshot which its query reads. */
    WritePlan limit(WritePlan overwrite) {
        if (targets.isEmpty()) {
            return overwrite;
        }
        List<Optional<Long>> snapshots = targets.stream()
                .filter(target -> !target.isTimeTravel())
                .map(target -> Optional.ofNullable(target.snapshotId()))
                .distinct()
                .toList();
        if (snapshots.size() > 1) {
            throw new ValidationException(
                    "Cannot run INSERT OVERWRITE on table %s: a commit came between two of the query's scans of it. Nothing was changed. Run the statement again."
                            .formatted(overwrite.table()));
        }
        Optional<Long> snapshot = snapshots.isEmpty()
                ? Optional.ofNullable(targets.get(0).stored().currentSnapshot()).map(Snapshot::snapshotId)
                : snapshots.get(0);
        return overwrite.withReadSnapshot(snapshot.orElse(null));
    }

    /**
     * Collects the targets of an operator's lookup joins. Flink hides a lookup function inside generated code, so we
     * serialize the operator to visit every object that it refers to.
     */
    private static void addLookups(Object operator, List<ScanTarget> read) {
        try (ObjectOutputStream visitor = new ObjectOutputStream(OutputStream.nullOutputStream()) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected Object replaceObject(Object object) {
                if (object instanceof LookupSpec lookup) {
                    read.add(lookup.target());
                }
                return object;
            }
        }) {
            visitor.writeObject(operator);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot serialize an operator of the query: " + e, e);
        }
    }
}

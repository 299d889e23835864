package io.flinklake.exec;

import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;

/** The other side of a join, which a reader computes in full by itself. Each run gives the same rows. */
public interface Relation extends Serializable {
    List<LogicalType> types();

    /** Pushes all rows to the demand's operator, and finishes it. */
    void run(Demand demand, Execution execution);
}

package io.flinklake.planner.waterline.node;

import io.flinklake.retention.SortKey;
import java.util.Arrays;
import java.util.List;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.utils.SortUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;

/** Converts Calcite's collations into the sort keys of our operators. */
public final class SortKeys {
    private SortKeys() {}

    public static List<SortKey> of(RelCollation order) {
        return Arrays.stream(SortUtil.getSortSpec(JavaScalaConversionUtil.toScala(order.getFieldCollations()))
                        .getFieldSpecs())
                .map(key -> new SortKey(key.getFieldIndex(), key.getIsAscendingOrder(), key.getNullIsLast()))
                .toList();
    }

    /** Whether our operators can sort by this type. Processing time is excluded: it is arrival order, not a value. */
    public static boolean isSortable(RelDataType type) {
        return !FlinkTypeFactory.isProctimeIndicatorType(type)
                && SortKey.supports(FlinkTypeFactory.toLogicalType(type));
    }
}

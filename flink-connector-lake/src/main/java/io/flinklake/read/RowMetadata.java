package io.flinklake.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.Vector;
import java.util.Arrays;
import java.util.function.Supplier;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;

/** The metadata columns that a query can read, under Iceberg's names. */
public enum RowMetadata {
    FILE("_file"),
    POSITION("_pos"),
    ROW_ID("_row_id");

    private final String key;

    RowMetadata(String key) {
        this.key = key;
    }

    public static RowMetadata of(String key) {
        return Arrays.stream(values())
                .filter(each -> each.key.equals(key))
                .findFirst()
                .orElseThrow();
    }

    public String key() {
        return key;
    }

    public DataType type() {
        return this == ROW_ID ? DataTypes.BIGINT() : (this == FILE ? DataTypes.STRING() : DataTypes.BIGINT()).notNull();
    }

    Vector of(FileTask file, Vector positions, Supplier<Vector> rowIds) {
        return switch (this) {
            case FILE ->
                LeafVector.constant(
                        type().getLogicalType(), SortableValue.of(file.path().getBytes(UTF_8)), positions.size());
            case POSITION -> positions;
            case ROW_ID -> rowIds.get();
        };
    }
}

package io.flinklake.vector;

import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

/**
 * A movable view of one row of some vectors. It is cheaper than Flink's {@code ColumnarRowData}: it casts to final
 * classes instead of interfaces, and allocates one object per string instead of five.
 */
public final class VectorRow implements RowData {
    private final Vector[] columns;
    private RowKind kind = RowKind.INSERT;
    private int row;

    public VectorRow(List<Vector> columns) {
        this.columns = columns.toArray(new Vector[0]);
    }

    private VectorRow(Vector[] columns, int row) {
        this.columns = columns;
        this.row = row;
    }

    /** Returns another view of the same vectors, at a row. */
    public VectorRow copyAt(int otherRow) {
        return new VectorRow(columns, otherRow);
    }

    /** Moves to a row and resets the row kind to INSERT. */
    public VectorRow at(int newRow) {
        row = newRow;
        if (kind != RowKind.INSERT) {
            kind = RowKind.INSERT;
        }
        return this;
    }

    @Override
    public int getArity() {
        return columns.length;
    }

    @Override
    public RowKind getRowKind() {
        return kind;
    }

    @Override
    public void setRowKind(RowKind newKind) {
        kind = newKind;
    }

    @Override
    public boolean isNullAt(int pos) {
        return columns[pos].isNullAt(row);
    }

    @Override
    public boolean getBoolean(int pos) {
        return longs(pos).getBoolean(row);
    }

    @Override
    public byte getByte(int pos) {
        return longs(pos).getByte(row);
    }

    @Override
    public short getShort(int pos) {
        return longs(pos).getShort(row);
    }

    @Override
    public int getInt(int pos) {
        return longs(pos).getInt(row);
    }

    @Override
    public long getLong(int pos) {
        return longs(pos).getLong(row);
    }

    @Override
    public float getFloat(int pos) {
        return longs(pos).getFloat(row);
    }

    @Override
    public double getDouble(int pos) {
        return longs(pos).getDouble(row);
    }

    @Override
    public StringData getString(int pos) {
        return bytes(pos).getString(row);
    }

    @Override
    public byte[] getBinary(int pos) {
        return bytes(pos).copyOf(row);
    }

    @Override
    public DecimalData getDecimal(int pos, int precision, int scale) {
        return columns[pos] instanceof LongVector longs
                ? longs.getDecimal(row, precision, scale)
                : bytes(pos).getDecimal(row, precision, scale);
    }

    @Override
    public TimestampData getTimestamp(int pos, int precision) {
        return columns[pos] instanceof LongVector longs
                ? longs.getTimestamp(row, precision)
                : bytes(pos).getTimestamp(row, precision);
    }

    @Override
    public ArrayData getArray(int pos) {
        return ((CollectionVector) columns[pos]).getArray(row);
    }

    @Override
    public MapData getMap(int pos) {
        return ((CollectionVector) columns[pos]).getMap(row);
    }

    @Override
    public RowData getRow(int pos, int numFields) {
        return ((RowVector) columns[pos]).getRow(row);
    }

    @Override
    public <T> RawValueData<T> getRawValue(int pos) {
        throw new UnsupportedOperationException("Cannot read a RAW value: no vector holds one");
    }

    @Override
    public Variant getVariant(int pos) {
        throw new UnsupportedOperationException("Cannot read a VARIANT value: no vector holds one");
    }

    private LongVector longs(int pos) {
        return (LongVector) columns[pos];
    }

    private BytesVector bytes(int pos) {
        return (BytesVector) columns[pos];
    }
}

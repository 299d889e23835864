package io.flinklake.write.rowlevel;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.roaringbitmap.RoaringBitmap;

/** Positions of rows, by the path of their data file. */
public final class FilePositions {
    private final Map<String, RoaringBitmap> byFile = new TreeMap<>();

    /** Returns the file's mutable bitmap, creating an empty one if there is none. */
    public RoaringBitmap of(String file) {
        return byFile.computeIfAbsent(file, path -> new RoaringBitmap());
    }

    public void addAll(FilePositions other) {
        other.byFile.forEach((file, positions) -> of(file).or(positions));
    }

    public boolean hasAnyIn(String file) {
        RoaringBitmap positions = byFile.get(file);
        return positions != null && !positions.isEmpty();
    }

    /** Removes a file's positions, and returns them. */
    public RoaringBitmap take(String file) {
        return Objects.requireNonNullElseGet(byFile.remove(file), RoaringBitmap::new);
    }

    /** The files that have at least one position. */
    public List<String> files() {
        return byFile.keySet().stream().filter(file -> !of(file).isEmpty()).toList();
    }

    public void write(DataOutputView out) throws IOException {
        List<String> files = files();
        out.writeInt(files.size());
        for (String file : files) {
            out.writeUTF(file);
            of(file).runOptimize();
            of(file).serialize(out);
        }
    }

    public void read(DataInputView in) throws IOException {
        for (int left = in.readInt(); left > 0; left--) {
            RoaringBitmap positions = of(in.readUTF());
            RoaringBitmap more = new RoaringBitmap();
            more.deserialize(in);
            positions.or(more);
        }
    }
}

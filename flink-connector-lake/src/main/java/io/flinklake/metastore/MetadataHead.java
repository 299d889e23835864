package io.flinklake.metastore;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * The fields near the start of a table metadata file that tell one state of one table from all others. A busy table's
 * metadata has megabytes, so they are much cheaper to read than the whole file.
 *
 * @param uuid null if the file has none, which format version 1 allows
 * @param updatedMillis as text; empty if the file has none
 */
public record MetadataHead(@Nullable String uuid, String updatedMillis) {
    private static final String UUID_FIELD = "table-uuid";
    private static final String TIME_FIELD = "last-updated-ms";

    static MetadataHead of(TableMetadata table) {
        return new MetadataHead(table.uuid(), Long.toString(table.lastUpdatedMillis()));
    }

    public static MetadataHead read(FileIO io, String file) throws IOException {
        Map<String, String> fields = new HashMap<>();
        try (InputStream raw = io.newInputFile(file).newStream();
                InputStream in = TableMetadataParser.Codec.fromFileName(file) == TableMetadataParser.Codec.GZIP
                        ? new GZIPInputStream(raw)
                        : raw;
                JsonParser json = new JsonFactory().createParser(in)) {
            if (json.nextToken() == null) {
                throw new EOFException();
            }
            for (String name = json.nextFieldName(); name != null && fields.size() < 2; name = json.nextFieldName()) {
                json.nextToken();
                if (name.equals(UUID_FIELD) || name.equals(TIME_FIELD)) {
                    fields.put(name, json.getText());
                }
                json.skipChildren();
            }
        }

        return new MetadataHead(fields.get(UUID_FIELD), fields.getOrDefault(TIME_FIELD, ""));
    }
}

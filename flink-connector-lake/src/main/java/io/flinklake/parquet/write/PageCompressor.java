package io.flinklake.parquet.write;

import com.github.luben.zstd.ZstdCompressCtx;
import io.airlift.compress.Compressor;
import io.airlift.compress.lz4.Lz4Compressor;
import io.airlift.compress.snappy.SnappyCompressor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Compresses pages without parquet-java's codecs, which need Hadoop. */
public abstract class PageCompressor implements BytesInputCompressor {
    private final CompressionCodecName codec;
    private final Page page = new Page();

    private PageCompressor(CompressionCodecName codec) {
        this.codec = codec;
    }

    public static PageCompressor of(CompressionCodecName codec, int level) {
        return switch (codec) {
            case ZSTD -> new Zstd(level);
            case GZIP -> new Gzip(level);
            case SNAPPY -> new Block(codec, new SnappyCompressor());
            case LZ4_RAW -> new Block(codec, new Lz4Compressor());
            case UNCOMPRESSED ->
                new PageCompressor(codec) {
                    @Override
                    BytesInput pack(byte[] bytes, int length) {
                        return BytesInput.from(Arrays.copyOf(bytes, length));
                    }
                };
            default -> throw new IllegalArgumentException("Cannot compress with " + codec);
        };
    }

    /** Compresses into a new buffer, as parquet-java holds on to a dictionary page while it compresses others. */
    abstract BytesInput pack(byte[] bytes, int length) throws IOException;

    @Override
    public final BytesInput compress(BytesInput bytes) throws IOException {
        page.reset();
        bytes.writeAllTo(page);
        return pack(page.bytes(), page.size());
    }

    @Override
    public final CompressionCodecName getCodecName() {
        return codec;
    }

    @Override
    public void release() {}

    private static final class Page extends ByteArrayOutputStream {
        byte[] bytes() {
            return buf;
        }
    }

    private static final class Zstd extends PageCompressor {
        private final ZstdCompressCtx context = new ZstdCompressCtx();

        Zstd(int level) {
            super(CompressionCodecName.ZSTD);
            context.setLevel(level);
        }

        @Override
        BytesInput pack(byte[] bytes, int length) {
            byte[] packed = new byte[Math.toIntExact(com.github.luben.zstd.Zstd.compressBound(length))];
            return BytesInput.from(packed, 0, context.compressByteArray(packed, 0, packed.length, bytes, 0, length));
        }

        @Override
        public void release() {
            context.close();
        }
    }

    private static final class Block extends PageCompressor {
        private final Compressor compressor;

        Block(CompressionCodecName codec, Compressor compressor) {
            super(codec);
            this.compressor = compressor;
        }

        @Override
        BytesInput pack(byte[] bytes, int length) {
            byte[] packed = new byte[compressor.maxCompressedLength(length)];
            return BytesInput.from(packed, 0, compressor.compress(bytes, 0, length, packed, 0, packed.length));
        }
    }

    private static final class Gzip extends PageCompressor {
        private final int level;

        Gzip(int level) {
            super(CompressionCodecName.GZIP);
            this.level = level;
        }

        @Override
        BytesInput pack(byte[] bytes, int length) throws IOException {
            ByteArrayOutputStream packed = new ByteArrayOutputStream();
            try (OutputStream gzip = new GzipStream(packed, level)) {
                gzip.write(bytes, 0, length);
            }
            return BytesInput.from(packed);
        }
    }

    private static final class GzipStream extends GZIPOutputStream {
        GzipStream(OutputStream out, int level) throws IOException {
            super(out);
            def.setLevel(level);
        }
    }
}

package io.flinklake.parquet.decode;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.lzo.LzoDecompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.flinklake.parquet.format.Codec;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.PageHeader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.GZIPInputStream;
import org.brotli.dec.BrotliInputStream;
import org.jspecify.annotations.Nullable;

/** Verifies and decompresses pages. It holds native memory until it is closed, and is not thread-safe. */
public final class Decompressor implements AutoCloseable {
    private static final int LARGE_PAGE = 16 << 20;
    private static final int USUAL_RATIO = 8;
    /** An upper bound on the compression ratio of Snappy, LZ4 and LZO. */
    private static final int MOST_BLOCK_RATIO = 256;

    private static final String WRONG_SIZE = "a page is not of the size that its header gives";

    private final CRC32 checksum = new CRC32();
    private @Nullable ZstdDecompressCtx zstd;

    /** Puts a page's levels and values, uncompressed, at the start of {@code out}. */
    public void decompress(Codec codec, PageHeader header, byte[] body, int from, byte[] out) {
        verify(header, body, from);
        int levels = header.repetitionBytes() + header.definitionBytes();
        System.arraycopy(body, from, out, 0, levels);
        Block stored = new Block(body, from + levels, header.compressedSize() - levels);
        Block plain = new Block(out, levels, header.uncompressedSize() - levels);
        if (plain.length == 0) {
            return;
        }
        int produced;
        try {
            produced = inflate(header.isCompressed() ? codec : Codec.UNCOMPRESSED, stored, plain);
        } catch (IOException | RuntimeException e) {
            throw invalid(codec, e);
        }
        FormatException.check(produced == plain.length, WRONG_SIZE);
    }

    /**
     * Verifies an unusually large uncompressed size before memory is allocated for it. A page's checksum does not cover
     * its header, so the size may be corrupt.
     */
    public static void checkSize(Codec codec, PageHeader header, byte[] body, int from) {
        int levels = header.repetitionBytes() + header.definitionBytes();
        int size = header.uncompressedSize() - levels;
        if (size <= LARGE_PAGE || size / USUAL_RATIO <= header.compressedSize()) {
            return;
        }
        Block stored = new Block(body, from + levels, header.compressedSize() - levels);
        try {
            FormatException.check(
                    switch (header.isCompressed() ? codec : Codec.UNCOMPRESSED) {
                        case UNCOMPRESSED -> false;
                        case SNAPPY, LZ4, LZ4_RAW, LZO -> size / MOST_BLOCK_RATIO <= stored.length;
                        case ZSTD -> holds(new ZstdInputStreamNoFinalizer(stored.stream()), size);
                        case GZIP -> holds(new GZIPInputStream(stored.stream()), size);
                        case BROTLI -> holds(new BrotliInputStream(stored.stream()), size);
                    },
                    WRONG_SIZE);
        } catch (IOException e) {
            throw invalid(codec, e);
        }
    }

    public void verify(PageHeader header, byte[] body, int from) {
        if (header.checksum().isPresent()) {
            checksum.reset();
            checksum.update(body, from, header.compressedSize());
            FormatException.check(
                    (int) checksum.getValue() == header.checksum().getAsInt(), "a page fails its CRC checksum");
        }
    }

    @Override
    public void close() {
        if (zstd != null) {
            zstd.close();
            zstd = null;
        }
    }

    private int inflate(Codec codec, Block in, Block out) throws IOException {
        return switch (codec) {
            case UNCOMPRESSED -> {
                System.arraycopy(in.bytes, in.from, out.bytes, out.from, Math.min(in.length, out.length));
                yield in.length;
            }
            case ZSTD -> {
                if (zstd == null) {
                    zstd = new ZstdDecompressCtx();
                }
                yield zstd.decompressByteArray(out.bytes, out.from, out.length, in.bytes, in.from, in.length);
            }
            case SNAPPY -> raw(new SnappyDecompressor(), in, out);
            case LZ4_RAW -> raw(new Lz4Decompressor(), in, out);
            // Writers disagree on the LZ4 codec: parquet-java uses Hadoop's framing, and early Arrow did not.
            case LZ4 ->
                inflateHadoopFrames(new Lz4Decompressor(), in, out) ? out.length : raw(new Lz4Decompressor(), in, out);
            case LZO -> inflateHadoopFrames(new LzoDecompressor(), in, out) ? out.length : -1;
            case GZIP -> drain(new GZIPInputStream(in.stream(), 8192), out);
            case BROTLI -> drain(new BrotliInputStream(in.stream()), out);
        };
    }

    private static FormatException invalid(Codec codec, Exception cause) {
        FormatException failure = new FormatException("a page is not valid " + codec + " data");
        failure.initCause(cause);
        return failure;
    }

    private static boolean holds(InputStream stream, int size) throws IOException {
        try (stream) {
            byte[] discarded = new byte[64 << 10];
            long count = 0;
            for (int read = 0; read >= 0 && count <= size; read = stream.read(discarded)) {
                count += read;
            }
            return count == size;
        }
    }

    private static int raw(io.airlift.compress.Decompressor codec, Block in, Block out) {
        return codec.decompress(in.bytes, in.from, in.length, out.bytes, out.from, out.length);
    }

    private static int drain(InputStream stream, Block out) throws IOException {
        try (stream) {
            int produced = stream.readNBytes(out.bytes, out.from, out.length);
            return stream.read() == -1 ? produced : -1;
        }
    }

    /**
     * Decompresses Hadoop's framing, and returns false if the input is not in that format. A frame is its uncompressed
     * size followed by blocks, each prefixed with its compressed size.
     */
    private static boolean inflateHadoopFrames(io.airlift.compress.Decompressor codec, Block in, Block out) {
        ByteBuffer frames = ByteBuffer.wrap(in.bytes, in.from, in.length);
        int produced = 0;
        long frameEnd = 0;
        while (produced < out.length) {
            if (produced == frameEnd && frames.remaining() >= Integer.BYTES) {
                frameEnd += frames.getInt();
            }
            int size = frames.remaining() >= Integer.BYTES ? frames.getInt() : -1;
            if (size <= 0 || size > frames.remaining() || frameEnd <= produced || frameEnd > out.length) {
                return false;
            }
            try {
                produced += raw(
                        codec,
                        new Block(in.bytes, frames.position(), size),
                        new Block(out.bytes, out.from + produced, (int) frameEnd - produced));
            } catch (MalformedInputException e) {
                return false;
            }
            frames.position(frames.position() + size);
        }
        return true;
    }

    private static final class Block {
        final byte[] bytes;
        final int from;
        final int length;

        Block(byte[] bytes, int from, int length) {
            this.bytes = bytes;
            this.from = from;
            this.length = length;
        }

        InputStream stream() {
            return new ByteArrayInputStream(bytes, from, length);
        }
    }
}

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
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.zip.CRC32;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.bytes.ByteBufferInputStream;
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

    /** Puts a page's levels and values, uncompressed, at the start of {@code out}. Both buffers start at index 0,
     * and either both or neither is on the heap. */
    public void decompress(Codec codec, PageHeader header, ByteBuffer body, ByteBuffer out) {
        verify(header, body);
        int levels = header.repetitionBytes() + header.definitionBytes();
        out.put(0, body, 0, levels);
        ByteBuffer stored = body.slice(levels, header.compressedSize() - levels);
        ByteBuffer plain = out.slice(levels, header.uncompressedSize() - levels);
        if (plain.limit() == 0) {
            return;
        }
        int produced;
        try {
            produced = inflate(header.isCompressed() ? codec : Codec.UNCOMPRESSED, stored, plain);
        } catch (IOException | RuntimeException e) {
            throw invalid(codec, e);
        }
        FormatException.check(produced == plain.limit(), WRONG_SIZE);
    }

    /**
     * Verifies an unusually large uncompressed size before memory is allocated for it. A page's checksum does not cover
     * its header, so the size may be corrupt.
     */
    public static void checkSize(Codec codec, PageHeader header, ByteBuffer body) {
        int levels = header.repetitionBytes() + header.definitionBytes();
        int size = header.uncompressedSize() - levels;
        if (size <= LARGE_PAGE || size / USUAL_RATIO <= header.compressedSize()) {
            return;
        }
        ByteBuffer stored = body.slice(levels, header.compressedSize() - levels);
        try {
            FormatException.check(
                    switch (header.isCompressed() ? codec : Codec.UNCOMPRESSED) {
                        case UNCOMPRESSED -> false;
                        case SNAPPY, LZ4, LZ4_RAW, LZO -> size / MOST_BLOCK_RATIO <= stored.limit();
                        case ZSTD -> holds(new ZstdInputStreamNoFinalizer(stream(stored)), size);
                        case GZIP -> holds(new GZIPInputStream(stream(stored)), size);
                        case BROTLI -> holds(new BrotliInputStream(stream(stored)), size);
                    },
                    WRONG_SIZE);
        } catch (IOException e) {
            throw invalid(codec, e);
        }
    }

    public void verify(PageHeader header, ByteBuffer body) {
        if (header.checksum().isPresent()) {
            checksum.reset();
            checksum.update(body.slice(0, header.compressedSize()));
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

    private int inflate(Codec codec, ByteBuffer in, ByteBuffer out) throws IOException {
        return switch (codec) {
            case UNCOMPRESSED -> {
                out.put(0, in, 0, Math.min(in.limit(), out.limit()));
                yield in.limit();
            }
            case ZSTD -> {
                if (zstd == null) {
                    zstd = new ZstdDecompressCtx();
                }
                yield in.isDirect()
                        ? zstd.decompressDirectByteBuffer(out, 0, out.limit(), in, 0, in.limit())
                        : zstd.decompressByteArray(
                                out.array(), out.arrayOffset(), out.limit(), in.array(), in.arrayOffset(), in.limit());
            }
            case SNAPPY -> raw(new SnappyDecompressor(), in, out);
            case LZ4_RAW -> raw(new Lz4Decompressor(), in, out);
            // Writers disagree on the LZ4 codec: parquet-java uses Hadoop's framing, and early Arrow did not.
            case LZ4 ->
                inflateHadoopFrames(new Lz4Decompressor(), in, out) ? out.limit() : raw(new Lz4Decompressor(), in, out);
            case LZO -> inflateHadoopFrames(new LzoDecompressor(), in, out) ? out.limit() : -1;
            case GZIP -> drain(new GZIPInputStream(stream(in), 8192), out);
            case BROTLI -> drain(new BrotliInputStream(stream(in)), out);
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

    private static int raw(io.airlift.compress.Decompressor codec, ByteBuffer in, ByteBuffer out) {
        if (!in.isDirect()) {
            return codec.decompress(
                    in.array(), in.arrayOffset(), in.limit(), out.array(), out.arrayOffset(), out.limit());
        }
        ByteBuffer written = out.slice();
        codec.decompress(in.slice(), written);
        return written.position();
    }

    private static int drain(InputStream stream, ByteBuffer out) throws IOException {
        try (stream) {
            ByteBuffer written = out.slice();
            ReadableByteChannel channel = Channels.newChannel(stream);
            for (int read = 0; read >= 0 && written.hasRemaining(); ) {
                read = channel.read(written);
            }
            return stream.read() == -1 ? written.position() : -1;
        }
    }

    /**
     * Decompresses Hadoop's framing, and returns false if the input is not in that format. A frame is its uncompressed
     * size followed by blocks, each prefixed with its compressed size.
     */
    private static boolean inflateHadoopFrames(io.airlift.compress.Decompressor codec, ByteBuffer in, ByteBuffer out) {
        ByteBuffer frames = in.slice();
        int produced = 0;
        long frameEnd = 0;
        while (produced < out.limit()) {
            if (produced == frameEnd && frames.remaining() >= Integer.BYTES) {
                frameEnd += frames.getInt();
            }
            int size = frames.remaining() >= Integer.BYTES ? frames.getInt() : -1;
            if (size <= 0 || size > frames.remaining() || frameEnd <= produced || frameEnd > out.limit()) {
                return false;
            }
            try {
                produced +=
                        raw(codec, in.slice(frames.position(), size), out.slice(produced, (int) frameEnd - produced));
            } catch (MalformedInputException e) {
                return false;
            }
            frames.position(frames.position() + size);
        }
        return true;
    }

    private static InputStream stream(ByteBuffer bytes) {
        return bytes.hasArray()
                ? new ByteArrayInputStream(bytes.array(), bytes.arrayOffset(), bytes.limit())
                : ByteBufferInputStream.wrap(bytes.slice());
    }
}

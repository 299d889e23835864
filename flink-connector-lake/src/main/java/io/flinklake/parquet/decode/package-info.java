/** Decompresses Parquet pages and decodes their encodings. */
package io.flinklake.parquet.decode;

/** Parses the metadata of a Parquet file: its footer, page headers, page indexes and bloom filter headers. */
package io.flinklake.parquet.format;

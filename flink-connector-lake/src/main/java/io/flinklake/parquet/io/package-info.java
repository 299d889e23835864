/** Fetches the bytes of a Parquet file, with prefetching and caching, and counts them. */
package io.flinklake.parquet.io;

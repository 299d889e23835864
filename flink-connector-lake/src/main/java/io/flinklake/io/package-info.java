/** File access for Iceberg and the Parquet reader: reading, writing, listing, and publishing a file atomically. */
package io.flinklake.io;

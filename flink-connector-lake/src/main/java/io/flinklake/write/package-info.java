/** Writes rows to Parquet data files, with the metrics that Iceberg keeps of them. */
package io.flinklake.write;

/** Imports existing Parquet files into a table without copying them. */
package io.flinklake.maintenance.adopt;

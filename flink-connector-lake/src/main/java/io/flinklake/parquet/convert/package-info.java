/** Converts stored Parquet values to the SQL type that a table declares. */
package io.flinklake.parquet.convert;

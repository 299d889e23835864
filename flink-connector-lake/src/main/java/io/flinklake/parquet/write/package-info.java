/** The page encodings and compression that our writer plugs into parquet-java. */
package io.flinklake.parquet.write;

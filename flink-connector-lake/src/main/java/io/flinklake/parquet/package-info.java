/**
 * The Parquet reader's entry point: opens a file and scans it. This package and those below it know nothing of Iceberg.
 */
package io.flinklake.parquet;

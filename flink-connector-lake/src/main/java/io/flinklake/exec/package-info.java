/** Aggregation on vectors, inside a scan. */
package io.flinklake.exec;

/** Sorts rows in Flink's managed memory, and spills them to disk. */
package io.flinklake.write.sort;

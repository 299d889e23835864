/** Column vectors and batches of them, with views that show them to Flink as rows. */
package io.flinklake.vector;

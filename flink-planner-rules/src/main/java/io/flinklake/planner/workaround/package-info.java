/** Corrects single faults of Flink's parser and optimizer. */
package io.flinklake.planner.workaround;

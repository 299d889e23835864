/**
 * Workarounds for individual bugs in Flink's parser and optimizer. {@code FlinkFaultsITCase} shows the bugs on Flink
 * alone, and fails once a new Flink has fixed one. Larger corrections have packages of their own: {@code changelog} and
 * {@code subquery}.
 */
package io.flinklake.planner.workaround;

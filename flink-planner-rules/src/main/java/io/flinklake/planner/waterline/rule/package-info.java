/** The rules that replace Flink's stateful operators by those that a waterline bounds. */
package io.flinklake.planner.waterline.rule;

/** The connector as Flink's planner sees it: the factory, the dynamic source and the dynamic sink. */
package io.flinklake.table;

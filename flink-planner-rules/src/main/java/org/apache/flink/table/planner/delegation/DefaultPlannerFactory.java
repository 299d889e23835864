package org.apache.flink.table.planner.delegation;

import io.flinklake.bootstrap.LakePlannerFactory;

/**
 * Has the name of the factory in {@code flink-table-planner_2.12}, and is loaded instead where our jar comes first.
 * The planner loader looks into its own jar first, so it never sees this class.
 */
public final class DefaultPlannerFactory extends LakePlannerFactory {}

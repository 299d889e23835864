package org.apache.flink.table.planner.delegation;

import io.flinklake.bootstrap.LakePlannerFactory;

/**
 * Shadows the factory of the same name in {@code flink-table-planner_2.12}, if our jar comes first on the class path.
 * The planner loader searches its own jar first, so it never sees this class.
 */
public final class DefaultPlannerFactory extends LakePlannerFactory {}

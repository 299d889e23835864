/** Filters with SQL's three-valued logic, and what a filter can prove about rows from their bounds alone. */
package io.flinklake.predicate;

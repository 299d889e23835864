/** Keeps UPDATE_BEFORE rows where a stream needs them, and refuses the savepoints of plans that lacked them. */
package io.flinklake.planner.changelog;

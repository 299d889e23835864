/** Runs compactions and index builds as Flink jobs, and rolls tables back. */
package io.flinklake.maintenance;

/** Caches and timers over Flink's keyed state, which keep its cost for each key low. They know nothing of rows. */
package io.flinklake.retention.state;

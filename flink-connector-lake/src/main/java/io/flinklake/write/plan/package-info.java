/** Checks a statement against the stored table, and builds the plan for its writers and its committer. */
package io.flinklake.write.plan;

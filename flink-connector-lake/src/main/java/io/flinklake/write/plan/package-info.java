/** Checks a statement against the stored table, and fixes all that its writers and its committer need. */
package io.flinklake.write.plan;

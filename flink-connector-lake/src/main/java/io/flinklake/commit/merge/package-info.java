/** Merges change files into a table's rows. Each writer merges its own changes against the newest state that it can see. The committer checks that result against the state that it commits on, and merges again the keys that have changed in between. */
package io.flinklake.commit.merge;

/** The commit retry loop, and the snapshots that add and remove the rows of a statement or a checkpoint. */
package io.flinklake.commit;

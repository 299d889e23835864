/** Commits the checkpoints of a streaming sink exactly once. */
package io.flinklake.commit.stream;

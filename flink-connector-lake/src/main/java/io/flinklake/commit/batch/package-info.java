/** Commits a batch statement exactly once, and detects its conflicts with concurrent writers. */
package io.flinklake.commit.batch;

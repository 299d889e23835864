/** Tombstones: hashes of primary keys whose rows are gone, kept beside a table so that a later write cannot bring the keys back. */
package io.flinklake.commit.tombstone;

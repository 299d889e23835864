/**
 * A cache on the local disk from the hash of a key to the rows that have it. Upserts use it to find the rows that they
 * replace, and lookup joins to fetch rows.
 */
package io.flinklake.keycache;

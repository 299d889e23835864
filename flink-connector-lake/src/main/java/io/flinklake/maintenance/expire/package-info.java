/** Expires snapshots and removes orphan files. */
package io.flinklake.maintenance.expire;

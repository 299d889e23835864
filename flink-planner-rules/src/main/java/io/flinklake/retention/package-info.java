/**
 * The operators whose state a waterline bounds. Savepoints hold the names of their serializers, so those classes must
 * not move.
 */
package io.flinklake.retention;

/**
 * The operators whose state a waterline bounds. Savepoints store the class names of their serializers, so those classes
 * must not move.
 */
package io.flinklake.retention;

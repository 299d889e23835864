/** The source of {@code $changes}, which reads each commit by itself and so knows the commit of every change. */
package io.flinklake.source.changes;

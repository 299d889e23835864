/** The thread pools that the bundled Iceberg uses in place of its own, and waiting for work on such pools. */
package io.flinklake.io.threads;

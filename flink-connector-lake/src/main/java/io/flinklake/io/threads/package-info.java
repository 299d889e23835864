/** The thread pools that the bundled Iceberg uses in place of its own. */
package io.flinklake.io.threads;

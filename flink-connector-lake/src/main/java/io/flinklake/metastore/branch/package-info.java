/** Makes a branch look like a table of its own, so that all code which reads or commits can work on it unchanged. */
package io.flinklake.metastore.branch;

/** Plans which files and rows of one snapshot or folder a read needs. */
package io.flinklake.scan;

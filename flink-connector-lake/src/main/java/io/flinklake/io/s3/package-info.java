/** Reads and writes objects on S3 with the bundled client. */
package io.flinklake.io.s3;

/** File access on object stores: S3, Azure Data Lake Storage and Google Cloud Storage. */
package io.flinklake.io.store;

/** Clients and identities for AWS, from the options of Iceberg's own clients. */
package io.flinklake.io.aws;

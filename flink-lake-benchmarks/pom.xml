<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.flinklake</groupId>
    <artifactId>flink-lake-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>flink-lake-benchmarks</artifactId>
  <description>Measures the connector beside its peers</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <jmh.version>1.37</jmh.version>
  </properties>

  <dependencies>
    <dependency>
      <!-- Only for the reader suite, which needs classes that the shaded jar hides, and runs in a JVM of its own. -->
      <groupId>io.flinklake</groupId>
      <artifactId>flink-connector-lake</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <!-- It brings Flink and the shaded jar, on which all other suites run. -->
      <groupId>io.flinklake</groupId>
      <artifactId>flink-lake-e2e</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <!-- The generator of TPC-H data. Later versions need a newer Java. -->
      <groupId>io.trino.tpch</groupId>
      <artifactId>tpch</artifactId>
      <version>1.2</version>
    </dependency>
    <dependency>
      <groupId>org.duckdb</groupId>
      <artifactId>duckdb_jdbc</artifactId>
      <version>${duckdb.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-api</artifactId>
      <version>${hadoop.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-runtime</artifactId>
      <version>${hadoop.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>org.openjdk.jmh</groupId>
                  <artifactId>jmh-generator-annprocess</artifactId>
                  <version>${jmh.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- The peers, which the benchmark reaches only through SQL. No other build fetches them. -->
      <id>benchmark</id>
      <activation>
        <property>
          <name>launch</name>
          <value>benchmark</value>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>org.apache.flink</groupId>
          <artifactId>flink-statebackend-rocksdb</artifactId>
          <version>${flink.tested}</version>
          <scope>runtime</scope>
        </dependency>
        <dependency>
          <groupId>org.apache.flink</groupId>
          <artifactId>flink-sql-parquet</artifactId>
          <version>${flink.tested}</version>
          <scope>runtime</scope>
        </dependency>
        <dependency>
          <groupId>org.apache.iceberg</groupId>
          <artifactId>iceberg-flink-runtime-2.1</artifactId>
          <version>${iceberg.version}</version>
          <scope>runtime</scope>
        </dependency>
        <dependency>
          <groupId>org.apache.iceberg</groupId>
          <artifactId>iceberg-aws-bundle</artifactId>
          <version>${iceberg.version}</version>
          <scope>runtime</scope>
        </dependency>
        <dependency>
          <groupId>org.apache.flink</groupId>
          <artifactId>flink-hadoop-fs</artifactId>
          <version>${flink.tested}</version>
          <scope>runtime</scope>
        </dependency>
        <dependency>
          <groupId>org.xerial</groupId>
          <artifactId>sqlite-jdbc</artifactId>
          <version>3.53.4.0</version>
          <scope>runtime</scope>
        </dependency>
        <dependency>
          <groupId>org.apache.paimon</groupId>
          <artifactId>paimon-flink-2.2</artifactId>
          <version>${paimon.version}</version>
          <scope>runtime</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>

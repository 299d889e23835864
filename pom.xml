<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.flinklake</groupId>
  <artifactId>flink-lake-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <name>flink-lake</name>
  <description>A Flink SQL connector and planner extension for Parquet and Apache Iceberg</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
    </license>
  </licenses>

  <modules>
    <module>flink-connector-lake</module>
    <module>flink-planner-rules</module>
    <module>flink-lake-e2e</module>
    <module>flink-lake-benchmarks</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <flink.version>2.2.0</flink.version>
    <!-- The Flink on which the tests and the benchmarks run the jar. The jar is always compiled against the one above. -->
    <flink.tested>${flink.version}</flink.tested>
    <iceberg.version>1.12.0</iceberg.version>
    <parquet.version>1.18.2</parquet.version>
    <paimon.version>2.1.0</paimon.version>
    <hadoop.version>3.4.2</hadoop.version>
    <hive.version>2.3.10</hive.version>
    <aws.version>2.59.7</aws.version>
    <duckdb.version>1.5.1.0</duckdb.version>
    <log4j.version>2.24.3</log4j.version>

    <!-- Public data sets. Tests that need them are skipped where the folder is absent. -->
    <lake.test.data>${maven.multiModuleProjectDirectory}/../shared/data</lake.test.data>
    <!-- So that -Dtest=Name works together with -am. -->
    <surefire.failIfNoSpecifiedTests>false</surefire.failIfNoSpecifiedTests>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.13.4</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-api</artifactId>
        <version>1.7.36</version>
      </dependency>
      <dependency>
        <groupId>org.apache.logging.log4j</groupId>
        <artifactId>log4j-bom</artifactId>
        <version>${log4j.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>info.picocli</groupId>
        <artifactId>picocli</artifactId>
        <version>4.7.7</version>
      </dependency>
      <!-- Iceberg asks for an older parquet-java; its modules must not be mixed. -->
      <dependency>
        <groupId>org.apache.parquet</groupId>
        <artifactId>parquet-avro</artifactId>
        <version>${parquet.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.0</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-slf4j-impl</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId>
      <artifactId>log4j-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.3</version>
          <configuration>
            <includes>
              <include>**/*Test.java</include>
              <include>**/*ITCase.java</include>
            </includes>
            <!--
              Tests often wait, and most of their code runs a few times: hence two JVMs, with the cheapest JIT and collector.
              Each query generates classes, which would soon fill the default code cache and metaspace.
            -->
            <forkCount>2</forkCount>
            <argLine>-Xms2g -Xmx4g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=512m -XX:MetaspaceSize=1g
              -Dfile.encoding=UTF-8 "@${maven.multiModuleProjectDirectory}/bin/flink.jvm-options"</argLine>
            <environmentVariables>
              <LC_ALL>C.UTF-8</LC_ALL>
            </environmentVariables>
            <systemPropertyVariables>
              <lake.test.data>${lake.test.data}</lake.test.data>
              <lake.test.compiled-flink>${flink.version}</lake.test.compiled-flink>
              <log4j2.configurationFile>${maven.multiModuleProjectDirectory}/bin/log4j2.properties</log4j2.configurationFile>
              <log.file>${project.build.directory}/test-logs/fork-$${surefire.forkNumber}.log</log.file>
              <junit.jupiter.execution.timeout.default>15 m</junit.jupiter.execution.timeout.default>
              <junit.jupiter.execution.timeout.threaddump.enabled>true</junit.jupiter.execution.timeout.threaddump.enabled>
            </systemPropertyVariables>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <!-- The tests' usual Hadoop calls Subject.getSubject, which these JDKs refuse. The jar holds no Hadoop. -->
      <id>late-jdk</id>
      <activation>
        <jdk>[23,)</jdk>
      </activation>
      <properties>
        <hadoop.version>3.5.0</hadoop.version>
      </properties>
    </profile>
    <profile>
      <!-- Every linter and type check. -Dquick turns them off. -->
      <id>lint</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <!-- Count classes as stale, or those left by a quick build would never be checked. -->
              <staleMillis>-2000000000</staleMillis>
              <showWarnings>true</showWarnings>
              <failOnWarning>true</failOnWarning>
              <compilerArgs>
                <arg>-Xlint:rawtypes,unchecked,deprecation,cast,divzero,fallthrough,finally,overrides,static</arg>
              </compilerArgs>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-XDcompilePolicy=simple</arg>
                    <arg>--should-stop=ifError=FLOW</arg>
                    <arg>-Xplugin:ErrorProne -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.flinklake -XepExcludedPaths:.*/generated-sources/.*</arg>
                  </compilerArgs>
                  <annotationProcessorPaths>
                    <path>
                      <groupId>com.google.errorprone</groupId>
                      <artifactId>error_prone_core</artifactId>
                      <!-- The last release that runs on JDK 17. -->
                      <version>2.42.0</version>
                    </path>
                    <path>
                      <groupId>com.uber.nullaway</groupId>
                      <artifactId>nullaway</artifactId>
                      <version>0.13.2</version>
                    </path>
                  </annotationProcessorPaths>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <version>3.5.0</version>
            <configuration>
              <java>
                <palantirJavaFormat>
                  <version>2.89.0</version>
                </palantirJavaFormat>
              </java>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-checkstyle-plugin</artifactId>
            <version>3.6.0</version>
            <dependencies>
              <dependency>
                <groupId>com.puppycrawl.tools</groupId>
                <artifactId>checkstyle</artifactId>
                <!-- The last release that runs on JDK 17. -->
                <version>12.3.1</version>
              </dependency>
            </dependencies>
            <configuration>
              <configLocation>${maven.multiModuleProjectDirectory}/.mvn/checkstyle.xml</configLocation>
              <sourceDirectories>${project.build.sourceDirectory}</sourceDirectories>
              <includeTestSourceDirectory>true</includeTestSourceDirectory>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>

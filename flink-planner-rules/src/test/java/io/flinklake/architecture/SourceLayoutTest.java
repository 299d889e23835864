package io.flinklake.architecture;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds the source folders of all modules to a size and to names with which a newcomer finds the way. */
class SourceLayoutTest {
    private static final Path ROOT = Path.of("..");
    private static final String PACKAGE_INFO = "package-info.java";
    private static final List<Path> SOURCES = new ArrayList<>();

    @BeforeAll
    static void listSources() throws IOException {
        for (String module :
                List.of("flink-connector-lake", "flink-planner-rules", "flink-lake-e2e", "flink-lake-benchmarks")) {
            try (Stream<Path> files = Files.walk(ROOT.resolve(module).resolve("src"))) {
                files.filter(file -> file.toString().matches(".*/io/flinklake/.*\\.java"))
                        .forEach(SOURCES::add);
            }
        }
    }

    @Test
    void noFolderHasMoreThanThirtyFiles() {
        assertThat(SOURCES.stream().collect(groupingBy(Path::getParent)))
                .isNotEmpty()
                .allSatisfy((folder, files) -> assertThat(files).hasSizeLessThanOrEqualTo(30));
    }

    @Test
    void everyMainPackageSaysWhatItIsFor() {
        assertThat(SOURCES.stream().map(Path::getParent).distinct())
                .filteredOn(folder -> folder.toString().contains("/src/main/"))
                .isNotEmpty()
                .allSatisfy(folder -> assertThat(folder.resolve(PACKAGE_INFO)).exists());
    }

    @Test
    void noTwoClassesShareAName() {
        assertThat(SOURCES.stream().map(file -> file.getFileName().toString()))
                .filteredOn(name -> !name.equals(PACKAGE_INFO))
                .isNotEmpty()
                .doesNotHaveDuplicates();
    }

    @Test
    void theArchitecturePageNamesEveryPackage() throws IOException {
        assertThat(Files.readString(ROOT.resolve("docs/architecture.md")))
                .contains(PackageOrder.PACKAGES.stream()
                        .map(name -> "`" + name + "`")
                        .toList());
    }
}

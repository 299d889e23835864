package io.flinklake.architecture;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.flinklake");

    @Test
    void packagesUseOnlyThoseBeforeThem() {
        classes().should(new PackageOrder("io.flinklake")).check(PRODUCT);
    }

    @Test
    void theReaderKnowsNoIcebergAndOnlyFlinksData() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "io.flinklake.value", "io.flinklake.vector", "io.flinklake.predicate", "io.flinklake.parquet..")
                .should()
                .dependOnClassesThat(resideInAnyPackage("org.apache.iceberg..", "org.apache.flink..")
                        .and(not(resideInAnyPackage(
                                "org.apache.flink.table.data..",
                                "org.apache.flink.table.types..",
                                "org.apache.flink.types..",
                                // Flink's strings are views of its memory segments.
                                "org.apache.flink.core.memory.."))))
                .check(PRODUCT);
    }

    @Test
    void sinksAndSourcesKnowNothingOfEachOther() {
        noClasses()
                .that()
                .resideInAPackage("io.flinklake.sink..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.flinklake.source..")
                .check(PRODUCT);
    }

    /** {@code OwnFiles} proves that a file is the table's own. The {@code io} packages only implement file access. */
    @Test
    void filesAreDeletedInOnePlace() {
        Set<String> deletions = Set.of("deleteFile", "deleteFiles", "deletePrefix", "deleteRemovedMetadataFiles");
        noClasses()
                .that()
                .resideOutsideOfPackage("io.flinklake.io.store")
                .and()
                .haveNameNotMatching(".*(FileIO|\\.(Folders|UncommittedFiles|OwnFiles))")
                .should()
                .accessTargetWhere(DescribedPredicate.describe("deletes a file", access -> {
                    JavaClass owner = access.getTargetOwner();
                    return (deletions.contains(access.getName())
                                    && !owner.getName().matches(".*(Rewrite|Overwrite)Files"))
                            || (access.getName().equals("delete")
                                    && owner.getName().matches(".*\\.(Folders|FileSystem)"));
                }))
                .check(PRODUCT);
    }

    /** Flink hides its planner from the class loader that loads everything else, operators included. */
    @Test
    void onlyThePlannerExtensionKnowsCalcite() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.flinklake.planner..", "io.flinklake.bootstrap..")
                .should()
                .dependOnClassesThat(resideInAPackage("org.apache.calcite..")
                        .or(resideInAPackage("org.apache.flink.table.planner..")))
                .check(PRODUCT);
    }

    @Test
    void theOrderCatchesEachKindOfBreach() {
        String sample = "io.flinklake.architecture.sample";

        var breaches = classes()
                .should(new PackageOrder(sample))
                .evaluate(new ClassFileImporter().importPackages(sample))
                .getFailureReport()
                .getDetails();

        assertThat(breaches)
                .map(breach -> breach.split(":")[0])
                .containsExactlyInAnyOrder(
                        "predicate may not use source", sample + ".misc.Unlisted is in no listed package");
    }
}

<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Layout is the formatter's job. These rules hold what it cannot see. -->
<module name="Checker">
  <property name="charset" value="UTF-8"/>
  <module name="FileLength">
    <property name="max" value="800"/>
  </module>
  <module name="SuppressWarningsFilter"/>
  <module name="TreeWalker">
    <module name="SuppressWarningsHolder"/>

    <module name="AvoidStarImport"/>
    <module name="IllegalImport">
      <!-- Other projects' private copies change with their releases; JUnit 4 is only there for Flink's utilities. -->
      <!-- Flink reads compiled plans with its own Jackson, so our plan nodes need that one's annotations. -->
      <property name="regexp" value="true"/>
      <property name="illegalPkgs" value="sun, (?!org\.apache\.flink\.shaded\.jackson2\..*\.annotation\.).*\.shaded, shaded, org\.apache\.iceberg\.relocated, junit"/>
      <property name="illegalClasses" value="javax\.annotation\.Nullable, org\.junit\.[A-Z].*"/>
    </module>

    <module name="PackageName"/>
    <module name="TypeName"/>
    <module name="MethodName"/>
    <module name="MemberName"/>
    <module name="ParameterName"/>
    <module name="LocalVariableName"/>
    <module name="ConstantName"/>

    <module name="OneTopLevelClass"/>
    <module name="OuterTypeFilename"/>
    <module name="NeedBraces"/>
    <module name="EmptyStatement"/>
    <module name="EmptyCatchBlock"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="StringLiteralEquality"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="SimplifyBooleanReturn"/>
    <module name="ArrayTypeStyle"/>
    <module name="UpperEll"/>
    <module name="NoFinalizer"/>
    <module name="MethodLength">
      <property name="max" value="120"/>
    </module>
  </module>
</module>

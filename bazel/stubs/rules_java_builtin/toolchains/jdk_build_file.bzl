"""Stands in for the Java rules, which Bazel loads and rankmux does not use."""

JDK_BUILD_TEMPLATE = ""

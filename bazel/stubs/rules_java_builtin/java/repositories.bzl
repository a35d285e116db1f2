"""Stands in for the Java rules, which Bazel loads and rankmux does not use."""

def rules_java_dependencies():
    pass

def rules_java_toolchains():
    pass

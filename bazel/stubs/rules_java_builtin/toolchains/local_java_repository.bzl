"""Stands in for the Java rules, which Bazel loads and rankmux does not use."""

def local_java_repository(**_kwargs):
    pass

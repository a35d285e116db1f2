workspace(name = "rankmux")

load("//bazel:prefix.bzl", "prefix_repository")

# Bazel's own C++ toolchain loads rules_cc. The stub forwards to the native rules.
local_repository(
    name = "rules_cc",
    path = "bazel/stubs/rules_cc",
)

prefix_repository(name = "prefix")

workspace(name = "rankmux")

load("//bazel:hip.bzl", "hip_repository")
load("//bazel:prefix.bzl", "prefix_repository")

# Bazel's own C++ toolchain loads rules_cc. The stub forwards to the native rules.
local_repository(
    name = "rules_cc",
    path = "bazel/stubs/rules_cc",
)

prefix_repository(name = "prefix")

hip_repository(name = "hip")

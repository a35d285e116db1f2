"""Generates code from a .proto file with the prefix's protoc."""

load("@prefix//:paths.bzl", "PREFIX")

def protoc(name, src, flags, suffixes):
    """Runs protoc.

    Args:
      name: the target that holds the generated files.
      src: the .proto file.
      flags: the generators, such as "--cpp_out".
      suffixes: what they append to the file's stem.
    """
    native.genrule(
        name = name,
        srcs = [src],
        outs = [src.removesuffix(".proto") + suffix for suffix in suffixes],
        cmd = " ".join([
            "PATH=%s/bin:$$PATH protoc -I. $<" % PREFIX,
            "--plugin=protoc-gen-grpc=%s/bin/grpc_cpp_plugin" % PREFIX,
        ] + [flag + "=$(GENDIR)" for flag in flags]),
    )

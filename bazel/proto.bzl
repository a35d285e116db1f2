"""Generates code from a .proto file with the prefix's protoc."""

load("@prefix//:paths.bzl", "PREFIX")

def joined_proto(name, srcs):
    """Joins .proto files of one package into NAME.proto, which imports nothing.

    Users compile that one file, as they did with release 1.0.0.

    Args:
      name: the target, and the stem of its file.
      srcs: the files. The first gives the result its `syntax` and `package` lines.
    """
    native.genrule(
        name = name,
        srcs = srcs,
        outs = [name + ".proto"],
        cmd = " ".join([
            "%s/bin/protoc -I. --fatal_warnings -o/dev/null $(SRCS) &&" % PREFIX,
            "awk 'FNR == 1 && NR > 1 { later = 1; print \"\" }",
            "!(/^import / || later && /^(syntax|package) /)' $(SRCS) | cat -s > $@",
        ]),
    )

def protoc(name, src, flags, suffixes):
    """Runs protoc.

    Args:
      name: the target that holds the generated files.
      src: a generated .proto file.
      flags: the generators, such as "--cpp_out".
      suffixes: what they append to the file's stem.
    """
    native.genrule(
        name = name,
        srcs = [src],
        outs = [src.removesuffix(".proto") + suffix for suffix in suffixes],
        cmd = " ".join([
            "PATH=%s/bin:$$PATH protoc -I$(GENDIR) $<" % PREFIX,
            "--plugin=protoc-gen-grpc=%s/bin/grpc_cpp_plugin" % PREFIX,
        ] + [flag + "=$(GENDIR)" for flag in flags]),
    )

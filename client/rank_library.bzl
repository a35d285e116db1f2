"""Shared libraries that are loaded into the ranks of a simulation."""

def rank_library(name, deps):
    """Links a library that needs only glibc and exports what the package's exports.lds lists.

    It lives inside programs that bring their own C++ library, so it carries a private one.

    Args:
      name: the file's name.
      deps: libraries, all linked statically.
    """
    native.cc_binary(
        name = name,
        additional_linker_inputs = ["exports.lds"],
        linkopts = [
            "-Wl,-soname,%s,--version-script=$(location exports.lds),-z,defs" % name,
            "-l:libstdc++.a",
            "-static-libgcc",
            "-pthread",
            "-Wl,--as-needed",
            "-ldl",
        ],
        linkshared = True,
        visibility = ["//visibility:public"],
        deps = deps,
    )

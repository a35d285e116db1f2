"""Shared libraries that are loaded into the ranks of a simulation."""

def rank_library(name, deps, exports = "exports.lds"):
    """Links a library that needs only glibc and exports only what is listed.

    It lives inside programs that bring their own C++ library, so it carries a private one.

    Args:
      name: the file's name.
      deps: libraries, all linked statically.
      exports: the version script with that list.
    """
    native.cc_binary(
        name = name,
        additional_linker_inputs = [exports],
        linkopts = [
            "-Wl,-soname,%s,--version-script=$(location %s),-z,defs" % (name, exports),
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

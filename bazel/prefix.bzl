"""Exposes the conda prefix named by RANKMUX_PREFIX as the repository @prefix.

For another processor, the libraries come from RANKMUX_TARGET_PREFIX. Of those that it lacks, only
the headers serve, and GoogleTest is compiled from RANKMUX_GTEST_SOURCES.
"""

# Target: (folders under include/, pkg-config modules, further link flags, dependencies).
_LIBRARIES = {
    "absl": (["absl"], ["absl_log_initialize", "absl_statusor", "absl_str_format", "absl_strings"], [], []),
    "absl_macros": (["absl"], [], [], []),  # For ranks, which link none of Abseil.
    "armadillo": (["armadillo", "armadillo_bits"], [], [], []),
    "cli11": (["CLI"], [], [], []),
    "grpc": (["grpc", "grpcpp"], ["grpc++"], ["-lgrpc++_reflection"], ["protobuf"]),
    "gtest": (["gmock", "gtest"], [], ["-lgtest_main", "-lgmock", "-lgtest"], []),
    "highway": (["hwy"], ["libhwy", "libhwy-contrib"], [], []),
    "json": (["nlohmann"], [], [], []),
    "lzma": (["lzma", "lzma.h"], ["liblzma"], [], []),
    "openblas": (["cblas.h", "lapack.h", "lapacke.h", "lapacke_config.h", "lapacke_mangling.h", "openblas_config.h"], [], ["-lopenblas"], []),
    "opencl": (["CL"], [], ["-lOpenCL"], []),
    "protobuf": (["google", "utf8_range.h", "utf8_validity.h"], ["protobuf"], [], ["absl"]),
    "spdlog": (["fmt", "spdlog"], ["spdlog"], [], []),
    "xxhash": (["xxhash.h"], ["libxxhash"], [], []),
    "xxhash_inline": (["xxhash.h"], [], [], []),  # For ranks.
    "yaml": (["yaml-cpp"], ["yaml-cpp"], [], []),
}

_LIBRARY = """
cc_library(
    name = "{name}",
    hdrs = glob({headers}),
    defines = {defines},
    includes = ["include"],
    linkopts = {linkopts},
    deps = {deps},
)
"""

# These are linked statically: upb into the ranks' library, the CUDA runtime into its plug-in.
# Arm's upb finds a section by its bounds alone, which lld must be told to keep.
_STATIC_LIBRARIES = """
cc_library(
    name = "upb",
    hdrs = glob(["include/upb/**", "include/utf8_range.h"]),
    includes = ["include"],
    linkopts = ["{prefix}/lib/libupb.a", "-Wl,-z,nostart-stop-gc"] + {utf8_range},
)

cc_library(
    name = "cudart",
    hdrs = glob(["cuda/*.h*", "cuda/crt/**", "cuda/nv/**"]),
    includes = ["cuda"],
    linkopts = ["{cuda}/lib/libcudart_static.a", "-ldl", "-lrt", "-pthread"],
)
"""

_GTEST_FROM_SOURCES = """
cc_library(
    name = "gtest",
    srcs = ["gtest/" + f for f in ["googletest/src/gtest-all.cc", "googlemock/src/gmock-all.cc", "googlemock/src/gmock_main.cc"]],
    copts = ["-O0", "-w"],
    includes = ["gtest/" + d for d in ["googletest", "googletest/include", "googlemock", "googlemock/include"]],
    linkopts = ["-pthread"],
    textual_hdrs = glob(["gtest/*/include/**", "gtest/*/src/*"]),
)
"""

# Abseil would change its layout under a sanitizer, and no longer fit the prebuilt libraries.
_ABSEIL_AS_BUILT = """
#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_THREAD_SANITIZER
"""

def _copy_abseil(ctx, prefix):
    result = ctx.execute(["cp", "-RL", prefix + "/include/absl", "include/absl"])
    if result.return_code:
        fail("cannot copy Abseil: " + result.stderr)
    config = "absl/base/config.h"
    ctx.file("include/" + config, ctx.read(prefix + "/include/" + config) + _ABSEIL_AS_BUILT)

def _link_missing(ctx, folder, prefixes):
    for prefix in prefixes:
        for entry in ctx.path(prefix + "/" + folder).readdir():
            if not ctx.path(folder + "/" + entry.basename).exists:
                ctx.symlink(entry, folder + "/" + entry.basename)

def _pkg_config(ctx, prefix, option, modules):
    if not modules:
        return []
    result = ctx.execute(
        [ctx.getenv("RANKMUX_PREFIX") + "/bin/pkg-config", option] + modules,
        environment = {"PKG_CONFIG_LIBDIR": prefix + "/lib/pkgconfig"},
    )
    if result.return_code:
        fail("pkg-config failed: " + result.stderr)
    return result.stdout.strip().split(" ")

def _cuda_in(ctx, prefix):
    """Such as targets/x86_64-linux, or targets/sbsa-linux for Arm."""
    return ctx.path(prefix + "/targets").readdir()[0]

def _prefix_repository(ctx):
    tools = ctx.getenv("RANKMUX_PREFIX")
    if not tools:
        fail("RANKMUX_PREFIX is not set: run Bazel as `./dev bazel`")
    prefix = ctx.getenv("RANKMUX_TARGET_PREFIX", tools)

    build = 'package(default_visibility = ["//visibility:public"])\n'
    for name, (headers, modules, flags, deps) in _LIBRARIES.items():
        if name == "gtest" and prefix != tools:
            ctx.symlink(ctx.getenv("RANKMUX_GTEST_SOURCES"), "gtest")
            build += _GTEST_FROM_SOURCES
            continue
        source = prefix if ctx.path(prefix + "/include/" + headers[0]).exists else tools
        for header in headers:
            if header == "hwy":  # Arm's package lacks two headers that its thread pool includes.
                _link_missing(ctx, "include/hwy", [prefix, tools])
            elif header != "absl" and not ctx.path("include/" + header).exists:
                ctx.symlink(source + "/include/" + header, "include/" + header)
        libraries = _pkg_config(ctx, source, "--libs-only-l", modules) + flags
        search = ["-L" + prefix + "/lib", "-Wl,-rpath," + prefix + "/lib"]
        build += _LIBRARY.format(
            name = name,
            headers = ["include/" + h + ("/**" if ctx.path(source + "/include/" + h).is_dir else "") for h in headers],
            defines = [f[2:] for f in _pkg_config(ctx, source, "--cflags", modules) if f[:2] == "-D"],
            linkopts = search + ["-pthread", "-Wl,--as-needed"] + libraries if libraries else [],
            deps = deps,
        )
    _copy_abseil(ctx, prefix)
    ctx.symlink(prefix + "/include/upb", "include/upb")
    ctx.symlink(_cuda_in(ctx, tools).get_child("include"), "cuda")
    utf8_range = [prefix + "/lib/libutf8_range.a"]
    if prefix != tools:
        utf8_range = [prefix + "/lib/libutf8_range.so", "-Wl,-rpath," + prefix + "/lib"]
    ctx.file("BUILD.bazel", build + _STATIC_LIBRARIES.format(prefix = prefix, utf8_range = utf8_range, cuda = _cuda_in(ctx, tools)))
    ctx.file("paths.bzl", "PREFIX = %r\nCXX = %r\n" % (tools, ctx.getenv("CXX")))

    listed = (ctx.getenv("RANKMUX_CUDA_TARGETS", "") or "70,80,90,100,120").replace(",", " ").split(" ")
    targets = [str(number) for number in sorted([int(target) for target in listed if target])]
    ctx.file("cuda.bzl", "CUDA_TARGETS = %r\nCUDA_FOLDER = %r\n" % (targets, _cuda_in(ctx, tools).basename))

prefix_repository = repository_rule(implementation = _prefix_repository)

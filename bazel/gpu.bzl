"""Builds one set of GPU sources for each runtime in kernels/gpu."""

load("@prefix//:paths.bzl", "PREFIX")

_NVCC_FLAGS = [
    "-std=c++20",
    "-O3",
    "-DNDEBUG",
    "--fmad=false",  # See -ffp-contract in .bazelrc.
    "--expt-relaxed-constexpr",
    "--objdir-as-tempdir",  # Sandboxes share /tmp, and nvcc has the same process id in each.
    "--Werror=all-warnings",
    "--diag-suppress=2810",  # Mistakes assigning to an absl::Status for ignoring one.
    "-Xcompiler=-fPIC,-ffp-contract=off",
    "-gencode=arch=compute_80,code=[sm_80,compute_80]",
    "-gencode=arch=compute_90,code=[sm_90,compute_90]",
]

# The warp widths that kernels run at under emulation.
EMULATED_WIDTHS = [32, 64]

def _cuda_object(ctx):
    context = cc_common.merge_cc_infos(cc_infos = [d[CcInfo] for d in ctx.attr.deps]).compilation_context
    output = ctx.actions.declare_file(ctx.label.name + ".pic.o")
    args = ctx.actions.args()
    args.add_all(_NVCC_FLAGS)
    args.add("-ccbin", PREFIX + "/bin/x86_64-conda-linux-gnu-g++")
    args.add_all(context.system_includes, before_each = "-isystem")
    args.add_all(["-I.", "-c", ctx.file.src, "-o", output])
    ctx.actions.run(
        executable = PREFIX + "/bin/nvcc",
        arguments = [args],
        inputs = depset([ctx.file.src] + ctx.files.hdrs, transitive = [context.headers]),
        outputs = [output],
        env = {"PATH": PREFIX + "/bin:/usr/bin:/bin"},
        mnemonic = "CudaCompile",
        progress_message = "Compiling %s for CUDA" % ctx.file.src.short_path,
    )
    return DefaultInfo(files = depset([output]))

cuda_object = rule(
    implementation = _cuda_object,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "hdrs": attr.label_list(allow_files = [".h"]),
        "src": attr.label(allow_single_file = [".cu"]),
    },
)

def gpu_library(name, kernels, srcs = [], hdrs = [], deps = [], visibility = None):
    """Defines NAME_cuda and, for tests, NAME_emulated32 and NAME_emulated64.

    Args:
      name: the stem of the targets.
      kernels: .cu files.
      srcs: host sources and private headers.
      hdrs: public headers.
      deps: libraries that do not depend on the runtime.
      visibility: of all targets.
    """
    stems = [kernel.removesuffix(".cu") for kernel in kernels]
    for stem in stems:
        cuda_object(
            name = stem + "_cuda_object",
            src = stem + ".cu",
            hdrs = hdrs + [src for src in srcs if src.endswith(".h")],
            deps = deps + ["//kernels/gpu:cuda"],
        )
        native.genrule(
            name = stem + "_as_cc",
            outs = [stem + ".cu.cc"],
            cmd = "echo '#include \"%s/%s.cu\"' > $@" % (native.package_name(), stem),
        )
    native.cc_library(
        name = name + "_cuda",
        srcs = srcs + [stem + "_cuda_object" for stem in stems],
        hdrs = hdrs,
        linkstatic = True,
        visibility = visibility,
        deps = deps + ["//kernels/gpu:cuda"],
    )
    for width in EMULATED_WIDTHS:
        native.cc_library(
            name = "%s_emulated%d" % (name, width),
            testonly = True,
            srcs = srcs + [stem + ".cu.cc" for stem in stems],
            hdrs = hdrs,
            copts = ["-O1", "-Wno-unknown-pragmas"],
            textual_hdrs = kernels,
            visibility = visibility,
            deps = deps + ["//kernels/gpu:emulated%d" % width],
        )

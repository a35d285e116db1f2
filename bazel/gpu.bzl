"""Builds one set of GPU sources for each runtime in kernels/gpu."""

load("@hip//:config.bzl", "HIPCC", "HIP_ENVIRONMENT", "HIP_TARGETS")
load("@prefix//:cuda.bzl", "CUDA_FOLDER", "CUDA_TARGETS")
load("@prefix//:paths.bzl", "CXX", "PREFIX")

_NVCC = [
    PREFIX + "/bin/nvcc",
    "-ccbin=" + CXX,
    "--target-directory=" + CUDA_FOLDER,  # Its headers serve a cross-compiler too.
    "-Wno-deprecated-gpu-targets",
    "--fmad=false",  # See -ffp-contract in .bazelrc.
    "--expt-relaxed-constexpr",
    "--objdir-as-tempdir",  # Sandboxes share /tmp, and nvcc has the same process id in each.
    "--diag-suppress=2810",  # Mistakes assigning to an absl::Status for ignoring one.
    "-Xcompiler=-fPIC,-ffp-contract=off",
]

# Machine code for each target, and PTX for the GPUs that come after the last.
_GENCODE = ["-gencode=arch=compute_{0},code=sm_{0}".format(target) for target in CUDA_TARGETS] + [
    "-gencode=arch=compute_{0},code=compute_{0}".format(CUDA_TARGETS[-1]),
]
_NVCC_ENVIRONMENT = {"PATH": PREFIX + "/bin:/usr/bin:/bin"}

# The flags with which the HIP runtime is compiled for NVIDIA's GPUs.
HIP_ON_NVIDIA = ["-include", "kernels/gpu/hip/on_nvidia.h"]

# Runtime: (command, environment).
_COMPILERS = {
    "cuda": (
        _NVCC + _GENCODE + ["--Werror=all-warnings"],
        _NVCC_ENVIRONMENT,
    ),
    "hip": (
        [HIPCC, "-x", "hip", "-fPIC", "-ffp-contract=off", "-mwavefrontsize64", "-munsafe-fp-atomics"] +
        ["--offload-arch=" + target for target in HIP_TARGETS],
        HIP_ENVIRONMENT,
    ),
    "hip_on_nvidia": (_NVCC + ["-arch=sm_90"] + HIP_ON_NVIDIA, _NVCC_ENVIRONMENT),
}

HAS_HIP = HIPCC != ""
EMULATORS = ["emulated32", "emulated64"]
SHIPPED_RUNTIMES = ["cuda", "opencl"] + (["hip"] if HAS_HIP else [])
TEST_RUNTIMES = EMULATORS + (["hip_on_nvidia"] if HAS_HIP else [])
RUNTIMES = SHIPPED_RUNTIMES + TEST_RUNTIMES

def tags_of(runtime):
    """HIP for NVIDIA is built only on request, as it takes long and needs an H100."""
    return ["manual"] if runtime == "hip_on_nvidia" else []

def _gpu_object(ctx):
    context = cc_common.merge_cc_infos(cc_infos = [d[CcInfo] for d in ctx.attr.deps]).compilation_context
    output = ctx.actions.declare_file(ctx.label.name + ".pic.o")
    command, environment = _COMPILERS[ctx.attr.runtime]
    args = ctx.actions.args()
    args.add_all(command[1:] + ["-std=c++20", "-O3", "-DNDEBUG"])
    args.add_all(context.defines, format_each = "-D%s")
    args.add_all(context.system_includes, before_each = "-isystem")
    args.add_all(["-I.", "-c", ctx.file.src, "-o", output])
    ctx.actions.run(
        executable = command[0],
        arguments = [args],
        inputs = depset([ctx.file.src] + ctx.files.hdrs, transitive = [context.headers]),
        outputs = [output],
        env = environment,
        mnemonic = "GpuCompile",
        progress_message = "Compiling %s for %s" % (ctx.file.src.short_path, ctx.attr.runtime),
    )
    return DefaultInfo(files = depset([output]))

gpu_object = rule(
    implementation = _gpu_object,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "hdrs": attr.label_list(allow_files = [".h"]),
        "runtime": attr.string(values = _COMPILERS.keys()),
        "src": attr.label(allow_single_file = [".cu"]),
    },
)

def gpu_library(name, kernels, srcs, hdrs, deps, opencl = None, gpu_deps = []):
    """Defines NAME_RUNTIME for each of RUNTIMES.

    Args:
      name: the stem of the targets.
      kernels: .cu files, and the headers that only they include.
      srcs: host sources.
      hdrs: their headers, and those that declare the launches.
      deps: libraries that do not depend on the runtime.
      opencl: the library that stands in for the kernels with OpenCL, if there is one. It may
        depend on NAME_headers.
      gpu_deps: the stems of other such libraries, whose launches and kernel headers this one uses.
    """
    deps = deps + [stem + "_headers" for stem in gpu_deps]
    stems = [kernel.removesuffix(".cu") for kernel in kernels if kernel.endswith(".cu")]
    native.cc_library(
        name = name + "_headers",
        hdrs = hdrs,
        visibility = ["//kernels:__subpackages__"],
        deps = deps,
    )
    native.cc_library(name = name + "_host", srcs = srcs, deps = deps + [name + "_headers"], alwayslink = True)
    for stem in stems:
        native.genrule(
            name = stem + "_as_cc",
            outs = [stem + ".cu.cc"],
            cmd = "echo '#include \"%s/%s.cu\"' > $@" % (native.package_name(), stem),
        )
    for runtime in [runtime for runtime in RUNTIMES if opencl or runtime != "opencl"]:
        objects = []
        needs = [name + "_headers", opencl if runtime == "opencl" else "//kernels/gpu:" + runtime]
        needs += ["%s_%s" % (stem, runtime) for stem in gpu_deps]
        if runtime in EMULATORS:
            objects = [stem + ".cu.cc" for stem in stems]
        elif runtime in _COMPILERS:
            for stem in stems:
                objects.append("%s_%s_object" % (stem, runtime))
                gpu_object(
                    name = objects[-1],
                    src = stem + ".cu",
                    hdrs = [kernel for kernel in kernels if kernel.endswith(".h")],
                    runtime = runtime,
                    tags = tags_of(runtime),
                    deps = needs,
                )
        native.cc_library(
            name = "%s_%s" % (name, runtime),
            testonly = runtime in EMULATORS,
            srcs = objects,
            copts = ["-O1", "-Wno-unknown-pragmas"],
            linkstatic = True,
            alwayslink = True,
            tags = tags_of(runtime),
            textual_hdrs = kernels,
            visibility = ["//kernels:__subpackages__", "//tests/mocks:__pkg__"],
            deps = [name + "_host"] + needs,
        )

def opencl_source(name, constant, srcs):
    """Defines NAME.h, in which `constant` is the prelude and some .cl files, end to end."""
    srcs = ["//kernels/gpu/opencl:prelude.cl"] + srcs
    native.genrule(
        name = name,
        srcs = srcs,
        outs = [name + ".h"],
        cmd = """(echo 'inline constexpr char %s[] = R"source('
            for file in $(SRCS); do echo "#line 1 \\"$$file\\""; cat $$file; done
            echo ')source";') > $@""" % constant,
    )

def opencl_fields(name, src):
    """Defines NAME.inc, the entries of a Program::Fields for all structs of a .cl file."""
    native.genrule(
        name = name,
        srcs = [src],
        outs = [name + ".inc"],
        tools = ["//bazel:opencl_fields.awk"],
        cmd = "awk -f $(location //bazel:opencl_fields.awk) $< > $@",
    )

"""Exposes the ROCm of RANKMUX_HIPCC as the repository @hip, which is empty without one."""

_BUILD = """
package(default_visibility = ["//visibility:public"])

cc_library(
    name = "headers",
    hdrs = glob(["include/**"]),
    includes = ["include"],
)

cc_library(
    name = "amd",
    defines = ["__HIP_PLATFORM_AMD__"],
    linkopts = {linkopts},
    deps = [":headers"],
)
"""

def _knows(ctx, hipcc, environment, target):
    ctx.file("empty.cu")
    command = [hipcc, "--offload-arch=" + target, "-c", "empty.cu", "-o", "empty.o"]
    return ctx.execute(command, environment = environment).return_code == 0

def _hip_repository(ctx):
    hipcc = ctx.getenv("RANKMUX_HIPCC", "")
    environment, targets, linkopts = {}, [], []
    if hipcc:
        root = ctx.path(hipcc).realpath.dirname.dirname
        environment = {
            "HIPCC_COMPILE_FLAGS_APPEND": ctx.getenv("HIPCC_COMPILE_FLAGS_APPEND", ""),
            "HIP_PLATFORM": "amd",
            "PATH": "%s/bin:/usr/bin:/bin" % root,
        }
        for name in ["hip", "rocprim"]:
            if not root.get_child("include", name).exists:
                fail("%s has no include/%s. Install it, or build without HIP: RANKMUX_HIPCC= ./dev" % (root, name))
            ctx.symlink(root.get_child("include", name), "include/" + name)
        ctx.file("include/cuda_profiler_api.h")  # See on_nvidia.h.
        if root.get_child("lib/libamdhip64.so").exists:
            linkopts = ["%s/lib/libamdhip64.so" % root, "-Wl,-rpath,%s/lib" % root]
        else:
            machine = ctx.execute(["uname", "-m"]).stdout.strip()
            linkopts = ["%s/lib/%s-linux-gnu/libamdhip64.so" % (root, machine)]
        targets = ctx.getenv("RANKMUX_HIP_TARGETS", "").replace(",", " ").split(" ")
        targets = [target for target in targets if target] or (
            ["gfx90a"] + (["gfx942"] if _knows(ctx, hipcc, environment, "gfx942") else [])
        )
    ctx.file("BUILD.bazel", _BUILD.format(linkopts = linkopts))
    ctx.file("config.bzl", "HIPCC = %r\nHIP_ENVIRONMENT = %r\nHIP_TARGETS = %r\n" % (hipcc, environment, targets))

hip_repository = repository_rule(implementation = _hip_repository)

"""Links the engines of a back end into a plug-in."""

load("//kernels:kinds.bzl", "KINDS", "OPENCL_KINDS", "of_each_kind")

def plugin(name, deps, **kwargs):
    """Defines librankmux_NAME.so, which exports rankmux_plugin and nothing else.

    Args:
      name: the name of the back end.
      deps: what defines rankmux_plugin, and the engines, which register themselves.
      **kwargs: for cc_binary.
    """
    exports = "//kernels/backend/plugins:plugin.lds"
    native.cc_binary(
        name = "librankmux_%s.so" % name,
        additional_linker_inputs = [exports],
        linkopts = ["-Wl,--version-script=$(location %s)" % exports],
        linkshared = True,
        deps = deps,
        **kwargs
    )

def gpu_backend(runtime):
    """Returns the `deps` of the plug-in for a GPU runtime."""
    return of_each_kind("/gpu:engine_" + runtime, OPENCL_KINDS if runtime == "opencl" else KINDS) + [
        "//kernels/backend/ceilings:gpu_" + runtime,
        "//kernels/backend/plugins:gpu",
    ]
